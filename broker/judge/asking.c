#include "broker/judge/asking.h"

#include "base/path.h"
#include "broker/call/hold.h"
#include "broker/client/methods.h"
#include "broker/guards/diff.h"
#include "broker/judge/inquiry.h"
#include "broker/judge/intent.h"
#include "broker/judge/narrowing.h"
#include "broker/kernel/process.h"
#include "broker/report/quotes.h"
#include "broker/report/telling.h"
#include "policy/config/unit.h"
#include "protocol/remark.h"
#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"

static bool is_proxy(const char *target) {
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                            "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_getenv(variables[i]);
        g_autofree char *proxy = value ? net_parse(value, NULL) : NULL;
        if (proxy && net_covers(proxy, target))
            return true;
    }
    return false;
}

static const char *warning_for(const Pass *pass, const char *unit) {
    const Outcome *outcome = &pass->refusal.outcome;
    if (pass->refusal.warning)
        return pass->refusal.warning;
    if (outcome->kind == KIND_URL)
        return NULL;
    if (outcome->kind == KIND_NET && is_proxy(pass->refusal.target))
        return WORDS_PROXY;
    return words_warning(pass->policy, outcome->kind, unit, outcome->rule);
}

/* The target of the mask grant that would serve the call, or NULL. */
static const char *mask_for(const Asker *asker, const Refusal *refusal) {
    switch (refusal->outcome.mask_offer) {
    case MASK_OFFER_FILE:
        return refusal->target;
    case MASK_OFFER_PROJECT:
        return asker->subject->project;
    case MASK_OFFER_NONE:
        break;
    }
    return NULL;
}

static void describe_deed(const Call *call, Request *request) {
    const Refusal *refusal = &call->pass.refusal;
    request->deed = refusal->deed;
    request->destination = g_strdup(refusal->destination);
    request->node = g_strdup(refusal->node);
    if (request->kind == KIND_SECRET && g_str_has_prefix(request->target, "git@"))
        request->deed = DEED_PUSH;

    /* The thread of a call that has returned may be gone, or be at something else. */
    if (call->author)
        return;

    if (request->deed == DEED_UNSTATED)
        request->deed = intent_of_thread(call->tid, request->kind, request->path);
    if (request->party != PARTY_RUN)
        return;

    g_auto(GStrv) argv = process_strings(call->tid, "cmdline");
    if (argv[0])
        request->arguments = quote_arguments(argv);
}

static Request *request_for(const Asker *asker, const Call *call, const char *unit) {
    const Pass *pass = &call->pass;
    const Outcome *outcome = &pass->refusal.outcome;

    Request *request = g_new0(Request, 1);
    request->kind = outcome->kind;
    request->target = g_strdup(unit);
    request->path = g_strdup(pass->refusal.target);
    request->mask = g_strdup(mask_for(asker, &pass->refusal));
    request->warning = g_strdup(warning_for(pass, unit));
    request->program = call_program(call);
    request->parents = call_parents(call);
    request->party = quote_party(call_actor(call));
    request->command = quote_command(call_actor(call));
    describe_deed(call, request);

    /* A guard's own target is a pattern, so the request names the path that it matched. */
    if (outcome->rule)
        request->guard = g_strdup(outcome->rule->effect == EFFECT_GUARD ? unit : outcome->rule->target);
    else if (kind_is_file(outcome->kind))
        request->wider = unit_wider_folder(asker->subject, pass->policy, outcome->kind, unit);
    return request;
}

static bool asks_about_proposal(const Pass *pass) {
    return g_strcmp0(pass->proposal.path, pass->refusal.target) == 0;
}

static void append_diff(const Asker *asker, GString *diff, const Proposal *proposal) {
    const char *project = asker->subject->project;
    bool is_in_project = project && path_below(proposal->path, project);
    g_autofree char *name = words_visible(is_in_project ? proposal->path + strlen(project) + 1 : proposal->path);
    diff_append(diff, name, proposal);
}

/* Adds what the calls propose, and the other targets that the answer is to cover. */
static void describe_proposals(const Asker *asker, const Call *const *calls, guint count, Request *request) {
    GString *diff = g_string_new("");
    g_autoptr(GPtrArray) others = g_ptr_array_new_null_terminated(0, g_free, TRUE);

    for (guint i = 0; i < count; i++) {
        const Pass *pass = &calls[i]->pass;
        append_diff(asker, diff, &pass->proposal);

        g_autofree char *unit = refusal_unit(&pass->refusal, asker->subject, pass->policy);
        if (!g_str_equal(unit, request->target) && !g_ptr_array_find_with_equal_func(others, unit, g_str_equal, NULL))
            g_ptr_array_add(others, g_steal_pointer(&unit));
    }

    diff_shorten(diff);
    request->diff = g_string_free(diff, FALSE);
    request->others = others->len > 0 ? g_strdupv((GStrv)others->pdata) : NULL;
}

/* "Once" stores no grant for a request with a diff. It approves the content that was shown, which is then known. */
static AskResult take_approval(const Asker *asker, const Call *const *calls, guint count, AskResult result) {
    if (result != ASK_APPROVED)
        return result;

    for (guint i = 0; i < count; i++)
        known_add(asker->known, calls[i]->pass.proposal.path, &calls[i]->pass.proposal.after);
    return ASK_CHANGED;
}

static void announce_wait(const Asker *asker, const Call *call, const Request *request, OpenRequest sent) {
    if (!call_actor(call)->command || !daemon_ask_waits(asker->link, sent))
        return;

    g_autofree char *line = explain_wait(request->kind, prompt_first_target(request));
    if (telling_is_news(call, line))
        telling_say(call, line);
}

static AskResult await_user(const Asker *asker, const Call *call, const Request *request,
                            const atomic_int *interruption) {
    OpenRequest sent = daemon_begin_ask(asker->link, request, call->pass.generation);
    announce_wait(asker, call, request, sent);
    return daemon_finish_ask(asker->link, sent, interruption);
}

/* Waits for the user. Several calls go together only if each has a proposal. `reason` may be NULL. */
static AskResult ask_daemon(const Asker *asker, const Call *const *calls, guint count, const char *unit,
                            const char *reason, const atomic_int *interruption) {
    g_autoptr(Request) request = request_for(asker, calls[0], unit);
    request->reason = g_strdup(reason);
    if (asks_about_proposal(&calls[0]->pass))
        describe_proposals(asker, calls, count, request);
    request->narrow = narrowing_choose(calls[0], request);

    AskResult result = await_user(asker, calls[0], request, interruption);
    if (result != ASK_UNREACHABLE)
        grant_cache_daemon_is_back(asker->grants);
    return request->diff ? take_approval(asker, calls, count, result) : result;
}

AskResult asker_ask_together(const Asker *asker, const GPtrArray *calls, const atomic_int *interruption) {
    if (asker->no_ask)
        return ASK_NO_ASK;

    const Call *first = calls->pdata[0];
    g_autofree char *unit = refusal_unit(&first->pass.refusal, asker->subject, first->pass.policy);
    return ask_daemon(asker, (const Call *const *)calls->pdata, calls->len, unit, NULL, interruption);
}

static int ask_for_unit(const Asker *asker, Call *call, const char *unit, const char *reason, AskResult *result) {
    if (!call_is_live(call) || hold_was_interrupted(call))
        return -EACCES;
    if (asker->no_ask) {
        *result = ASK_NO_ASK;
        return 0;
    }
    if (denials_recent_result(asker->denials, call->pass.refusal.outcome.kind, unit, result))
        return 0;

    Hold hold;
    if (!hold_begin(&hold, call, asker->link)) {
        *result = ASK_BUSY;
        return 0;
    }

    *result = ask_daemon(asker, (const Call *[]){call}, 1, unit, reason, &hold.interruption);
    return hold_end_prompt(&hold);
}

int asker_ask(const Asker *asker, Call *call, AskResult *result) {
    g_autofree char *unit = refusal_unit(&call->pass.refusal, asker->subject, call->pass.policy);
    return ask_for_unit(asker, call, unit, NULL, result);
}

/* The reason is cut only after it is scrubbed, since half of a token would not be recognised. */
int asker_ask_with_reason(const Asker *asker, Call *call, const char *reason, AskResult *result) {
    g_autofree char *unit = refusal_unit(&call->pass.refusal, asker->subject, call->pass.policy);
    g_autofree char *scrubbed = quote_text(reason);
    g_autofree char *remark = remark_new(scrubbed);
    return ask_for_unit(asker, call, unit, remark, result);
}

AskResult asker_ask_unpaused(const Asker *asker, const Call *call) {
    static const atomic_int never_interrupted;
    if (asker->no_ask)
        return ASK_NO_ASK;

    g_autofree char *unit = refusal_unit(&call->pass.refusal, asker->subject, call->pass.policy);
    g_autoptr(Request) request = request_for(asker, call, unit);
    return await_user(asker, call, request, &never_interrupted);
}

/* With no prompt, the user would not otherwise learn of the denial until the run ends. */
static void explain_missing_prompt(const Asker *asker, Kind kind, const char *unit, Decider by) {
    if (by != DECIDER_NOBODY && by != DECIDER_UNREACHABLE)
        return;

    const char *reason = "askfirstd cannot be reached (see askfirst doctor)";
    if (by == DECIDER_NOBODY)
        reason = "nobody can be asked here (to be asked, keep askfirst watch open in another terminal, or give the run "
                 "a --timeout)";

    g_autofree char *action = words_action(kind, unit);
    g_autofree char *command = words_grant_command(asker->agent, asker->subject->project, kind, unit);
    words_say("%s may not %s, and %s; to allow it: %s", asker->agent, action, reason, command);
}

static Decider decider_of(Reason reason) {
    switch (reason) {
    case REASON_PROTECTED:
        return DECIDER_PROTECTED;
    case REASON_QUIET_RULE:
        return DECIDER_QUIET;
    case REASON_TOO_BROAD:
        return DECIDER_TOO_BROAD;
    default:
        return DECIDER_RULE;
    }
}

/* What a refusal has come to. It borrows from the call. */
typedef struct {
    Denied denied;
    const Rule *rule; /* that denied it, or NULL */
    char *unit;       /* that was asked for, or NULL */
} Ending;

static void ending_clear(Ending *ending) {
    g_free(ending->unit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ending, ending_clear)

static Ending ending_of_request(const Asker *asker, const Call *call, AskResult result) {
    char *unit = refusal_unit(&call->pass.refusal, asker->subject, call->pass.policy);
    Denied denied = {
        .kind = call->pass.refusal.outcome.kind,
        .target = unit,
        .by = ask_result_decider(result),
        .was_refused = result == ASK_REFUSED,
    };
    return (Ending){.denied = denied, .unit = unit};
}

static Ending ending_of_denial(const Refusal *refusal) {
    const Outcome *outcome = &refusal->outcome;

    /* What is too broad may have a rule that asks for it, but that rule did not deny it. */
    const Rule *rule = outcome->reason == REASON_TOO_BROAD ? NULL : outcome->rule;
    Denied denied = {
        .kind = outcome->kind,
        .target = refusal->target,
        .by = decider_of(outcome->reason),
        .grant = rule ? rule->grant : NULL,
        .origin = rule ? rule->origin : NULL,
        .is_private = outcome->reason == REASON_PRIVATE,
    };
    return (Ending){.denied = denied, .rule = rule};
}

static Ending ending_of(const Asker *asker, const Call *call, AskResult result) {
    if (call->pass.refusal.outcome.verdict == VERDICT_ASK)
        return ending_of_request(asker, call, result);
    return ending_of_denial(&call->pass.refusal);
}

static void record(const Asker *asker, const Call *call, const Ending *ending) {
    const Denied *denied = &ending->denied;
    if (!denials_add(asker->denials, call, denied, ending->rule))
        return;

    const char *mask = mask_for(asker, &call->pass.refusal);
    if (mask)
        explain_missing_prompt(asker, KIND_MASK, mask, denied->by);
    else
        explain_missing_prompt(asker, denied->kind, denied->target, denied->by);
}

static char *explain(const Asker *asker, const Denied *denied) {
    g_autofree char *note = explain_note(asker->link, denied);
    return explain_denial(denied, note, asker->agent, asker->subject->project);
}

/* All that one rule denies is one line, or a search through a denied folder would get one for each file. */
static void tell(const Asker *asker, const Call *call, const Ending *ending) {
    const Denied *denied = &ending->denied;
    if (denied->by == DECIDER_QUIET || !call_actor(call)->command)
        return;

    const char *extent = ending->rule ? ending->rule->target : denied->target;
    g_autofree char *topic = g_strdup_printf("%d %d %s", denied->kind, denied->by, extent);
    if (!telling_is_news(call, topic))
        return;

    g_autofree char *line = explain(asker, denied);
    telling_say(call, line);
}

void asker_count_unanswered(const Asker *asker, const Call *call, AskResult result) {
    g_auto(Ending) ending = ending_of_request(asker, call, result);
    record(asker, call, &ending);
    tell(asker, call, &ending);
}

void asker_count_denial(const Asker *asker, const Call *call) {
    g_auto(Ending) ending = ending_of_denial(&call->pass.refusal);
    record(asker, call, &ending);
    tell(asker, call, &ending);
}

char *asker_count_and_explain(const Asker *asker, const Call *call, AskResult result) {
    g_auto(Ending) ending = ending_of(asker, call, result);
    record(asker, call, &ending);
    return explain(asker, &ending.denied);
}

char *asker_find_note(const Asker *asker, const Call *call, AskResult result) {
    g_auto(Ending) ending = ending_of(asker, call, result);
    return explain_note(asker->link, &ending.denied);
}

/*
 * The answer itself allows nothing: it changes the grants, and the call is then judged again, since its path may have
 * come to mean something else during the wait.
 */
static Result settle_by_asking(const Asker *asker, Call *call) {
    AskResult result;
    int r = asker_ask(asker, call, &result);
    if (r < 0)
        return result_of(r);
    if (result == ASK_CHANGED)
        return result_again();

    if (call_is_live(call))
        asker_count_unanswered(asker, call, result);
    return result_of(-EACCES);
}

static int errno_of(Reason reason) {
    switch (reason) {
    case REASON_NO_SERVER:
        return ECONNREFUSED;
    case REASON_GIT_COPIES:
        return EXDEV;
    default:
        return EACCES;
    }
}

Result asker_settle(const Asker *asker, Call *call) {
    const Refusal *refusal = &call->pass.refusal;
    const Outcome *outcome = &refusal->outcome;

    /* A check fails with no refusal only if the caller has gone. */
    if (!refusal->target)
        return result_of(-ESRCH);
    if (outcome->verdict == VERDICT_ASK)
        return settle_by_asking(asker, call);

    if (!refusal->is_routine && call_is_live(call))
        asker_count_denial(asker, call);
    return result_of(-errno_of(outcome->reason));
}
