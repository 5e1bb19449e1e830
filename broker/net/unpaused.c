#include "broker/net/unpaused.h"

typedef enum { STEP_ALLOWED, STEP_DENIED, STEP_AGAIN } Step;

bool unpaused_is_allowed(const Asker *asker, pid_t tid, Inquiry *inquiry) {
    g_autoptr(Policy) policy = grant_cache_policy(asker->grants, &(guint){0});
    g_auto(Actor) actor = actor_of_thread(tid);
    Subject subject = actor_subject(&actor, asker->subject);
    return inquiry_judge(inquiry, &subject, policy).verdict == VERDICT_ALLOW;
}

static Step judge_and_ask(const Asker *asker, Call *call, Inquiry *inquiry) {
    Pass *pass = &call->pass;
    pass->policy = grant_cache_policy(asker->grants, &pass->generation);
    Subject subject = actor_subject(call_actor(call), asker->subject);
    Outcome outcome = inquiry_judge(inquiry, &subject, pass->policy);
    if (outcome.verdict == VERDICT_ALLOW)
        return STEP_ALLOWED;

    pass->refusal = inquiry_refusal(inquiry, &outcome);
    if (outcome.verdict == VERDICT_DENY) {
        asker_count_denial(asker, call);
        return STEP_DENIED;
    }

    AskResult result = asker_ask_unpaused(asker, call);
    if (result == ASK_CHANGED)
        return STEP_AGAIN;

    inquiry->facts.is_unattended = ask_result_is_unattended(result);
    if (inquiry_judge(inquiry, &subject, pass->policy).verdict == VERDICT_ALLOW)
        return STEP_ALLOWED;

    asker_count_unanswered(asker, call, result);
    return STEP_DENIED;
}

bool unpaused_ask(const Asker *asker, pid_t tid, Inquiry *inquiry) {
    Call call = {.tid = tid, .actor = actor_of_thread(tid)};
    Step step = STEP_AGAIN;
    while (step == STEP_AGAIN) {
        step = judge_and_ask(asker, &call, inquiry);
        pass_clear(&call.pass);
    }

    actor_clear(&call.actor);
    return step == STEP_ALLOWED;
}
