#include "broker/trap/dispatch.h"

#include "broker/fs/draft_review.h"
#include "broker/fs/git_links.h"
#include "protocol/wording/words.h"

/* How often in a row a handler may find that something outside the broker's control has changed under it. */
enum { MAX_RACES = 1000 };

static const Trap *find_trap(int number) {
    if (number < 0 || (size_t)number >= filter_handler_count)
        return NULL;

    const Trap *trap = &filter_handlers[number];
    return trap->handle ? trap : NULL;
}

/* One pass: resolve and pin, gather facts, decide, and act if that is allowed. */
static Result run_handler(const Dispatcher *dispatcher, const Trap *trap, Call *call) {
    /* These three may wait, so they come before the handler claims anything. */
    draft_review_settle(dispatcher->review);
    call->pass.policy = grant_cache_policy(dispatcher->grants, &call->pass.generation);
    git_links_settle(dispatcher->git_links, call->pass.policy);

    claims_begin_pass(dispatcher->access->claims, call);
    Result result = trap->handle(&dispatcher->families, call);
    claims_end_pass(dispatcher->access->claims, call);

    /* A handler that could not claim a path has done nothing, and any errno that it gives rests on stale facts. */
    return call->pass.contested_path ? result_refused() : result;
}

static Result settle_refusal(const Dispatcher *dispatcher, Call *call) {
    if (access_may_have_changed(dispatcher->access, call))
        return call_is_live(call) ? result_again() : result_of(-ESRCH);

    Result result = asker_settle(dispatcher->asker, call);
    if (result.type == RESULT_RETURN && result.value == -EACCES)
        draft_review_after_denial(dispatcher->review, call);
    return result;
}

/*
 * Runs the handler until it has a result. Nothing that one pass found is used in the next, since after any wait the
 * call's path may mean something else, and the grants may have changed.
 *
 * A call starts over after the user's answer or another call's claim, which each mean that somebody got on; and after a
 * race that the handler lost, which could go on for ever, and so is counted.
 */
static Result run_to_result(const Dispatcher *dispatcher, const Trap *trap, Call *call) {
    int races = 0;
    while (races < MAX_RACES) {
        Result result = run_handler(dispatcher, trap, call);
        races++;

        if (draft_review_holds_up(dispatcher->review, call, result)) {
            result = draft_review_await(dispatcher->review, call);
            races = 0;
        } else if (result.type == RESULT_REFUSED) {
            result = settle_refusal(dispatcher, call);
            races = 0;
        }
        if (result.type != RESULT_AGAIN)
            return result;

        pass_clear(&call->pass);
    }
    return result_of(-EAGAIN);
}

static void continue_if_safe(const Dispatcher *dispatcher, const Trap *trap, const Call *call) {
    if (continuing_holds(trap->may_continue, call->number, call->args, dispatcher->floor_lacks)) {
        call_continue(call);
        return;
    }

    words_say("a call of %s was refused, since it would have gone to the kernel unchecked; this is a fault in askfirst",
              trap->name);
    call_answer(call, -EACCES);
}

void dispatch(const Dispatcher *dispatcher, Call *call) {
    const Trap *trap = find_trap(call->number);
    if (!trap) {
        call_answer(call, -ENOSYS);
        return;
    }

    Result result = run_to_result(dispatcher, trap, call);
    if (result.type == RESULT_RETURN)
        call_answer(call, result.value);
    else if (result.type == RESULT_CONTINUE)
        continue_if_safe(dispatcher, trap, call);

    pass_clear(&call->pass);
}
