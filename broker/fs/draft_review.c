#include "broker/fs/draft_review.h"

#include "broker/call/hold.h"
#include "broker/fs/draft_install.h"
#include "broker/fs/secret_write.h"
#include "broker/kernel/locks.h"
#include "policy/rules/git.h"
#include "protocol/wording/words.h"

#include <sched.h>

/* Nothing tells when the last writer of a file has gone, so the drafts are looked at this often. */
#define TICK (10 * G_TIME_SPAN_MILLISECOND)

struct DraftReview {
    const Listener *listener;
    const Files *files;
    const Asker *asker;
    Drafts *drafts;
    atomic_bool run_has_ended;
    atomic_int interruption;
    atomic_uint reviews_done;
    bool has_thread; /* tables_lock guards it. */
};

DraftReview *draft_review_new(const Listener *listener, const Files *files, const Asker *asker) {
    DraftReview *review = g_new0(DraftReview, 1);
    review->listener = listener;
    review->files = files;
    review->asker = asker;
    review->drafts = files->access->sources.drafts;
    return review;
}

/* One draft */

/* The judge's refusal of a draft, in the form of a call. */
typedef struct {
    Call call;
    const Draft *draft;
} Refused;

static void refused_free(Refused *refused) {
    pass_clear(&refused->call.pass);
    g_free(refused);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Refused, refused_free)

static void keep_old_file(const DraftReview *review, const Draft *draft) {
    draft_restore_removed(review->files, draft->path);

    /* git has had no error, so its index and any commit that it went on to make have the new content. */
    bool is_gits = draft->author.program && git_is_program(draft->author.program);
    const char *hint = is_gits ? "; git has that content, and gives it with: git checkout -- FILE" : "";
    words_say("%s is guarded, and stays as it was: its new content was not allowed%s", draft->path, hint);
}

/* Installs the draft, or drops it if it is denied. Returns NULL then, and otherwise what to ask the user. */
static Refused *judge_draft(const DraftReview *review, const Draft *draft) {
    g_autoptr(Refused) refused = g_new0(Refused, 1);
    *refused = (Refused){.call = {.listener = review->listener, .author = &draft->author}, .draft = draft};
    Pass *pass = &refused->call.pass;
    pass->policy = grant_cache_policy(review->asker->grants, &pass->generation);
    if (draft_install(review->files, &refused->call, draft))
        return NULL;

    /* Where a rule has come to ask whatever the content, the user is still shown the draft. */
    if (!pass->proposal.path)
        pass->proposal = (Proposal){.path = g_strdup(pass->refusal.target), .after = version_copy(&draft->version)};
    if (pass->refusal.outcome.verdict == VERDICT_ASK)
        return g_steal_pointer(&refused);

    asker_count_denial(review->asker, &refused->call);
    keep_old_file(review, draft);
    return NULL;
}

static void refuse_unanswered(const DraftReview *review, const Refused *refused, AskResult result) {
    asker_count_unanswered(review->asker, &refused->call, result);
    keep_old_file(review, refused->draft);
}

/* Returns whether the draft is done with. */
static bool settle(const DraftReview *review, Draft *draft) {
    draft->version = version_of_fd(draft->fd);
    if (draft->secret) {
        secret_write_finish(review->files, draft);
        return true;
    }

    g_autoptr(Refused) refused = judge_draft(review, draft);
    if (!refused)
        return true;
    if (!review->asker->no_ask)
        return false;

    refuse_unanswered(review, refused, ASK_NO_ASK);
    return true;
}

static void settle_finished(DraftReview *review) {
    /* A draft that the run has closed still has a writer until the broker has closed its own copy. */
    call_await_handovers();

    GPtrArray *finished = drafts_begin_settling(review->drafts, review->run_has_ended);
    for (guint i = 0; i < finished->len;) {
        if (settle(review, finished->pdata[i]))
            g_ptr_array_remove_index(finished, i);
        else
            i++;
    }
    drafts_end_settling(review->drafts, finished);
}

void draft_review_settle(DraftReview *review) {
    if (drafts_are_done(review->drafts))
        return;

    drafts_note_activity(review->drafts);
    settle_finished(review);
}

/* All that wait */

/* An answer allows nothing by itself: each draft is judged again, and those that still ask are asked about again. */
static void ask_about(DraftReview *review, const GPtrArray *drafts) {
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_extend(left, (GPtrArray *)drafts, NULL, NULL);

    while (left->len > 0) {
        g_autoptr(GPtrArray) refusals = g_ptr_array_new_with_free_func((GDestroyNotify)refused_free);
        g_autoptr(GPtrArray) calls = g_ptr_array_new();
        while (left->len > 0) {
            Refused *refused = judge_draft(review, g_ptr_array_remove_index(left, 0));
            if (!refused)
                continue;
            g_ptr_array_add(refusals, refused);
            g_ptr_array_add(calls, &refused->call);
        }
        if (calls->len == 0)
            return;

        AskResult result =
            review->interruption ? ASK_WITHDRAWN : asker_ask_together(review->asker, calls, &review->interruption);
        for (guint i = 0; i < refusals->len; i++) {
            const Refused *refused = refusals->pdata[i];
            if (result == ASK_CHANGED)
                g_ptr_array_add(left, (Draft *)refused->draft);
            else
                refuse_unanswered(review, refused, review->interruption ? ASK_WITHDRAWN : result);
        }
    }
}

static bool thread_goes_on(DraftReview *review) {
    HOLD_LOCK(&tables_lock);
    review->has_thread = !drafts_are_done(review->drafts);
    return review->has_thread;
}

static gpointer look_after_drafts(gpointer data) {
    DraftReview *review = data;

    /* Resolving a path changes the working directory, which this thread would share with the worker that made it. */
    if (unshare(CLONE_FS) < 0)
        g_error("cannot give a thread its own working directory: %s", g_strerror(errno));

    while (thread_goes_on(review)) {
        g_usleep(TICK);
        settle_finished(review);
        if (review->run_has_ended)
            drafts_hurry(review->drafts);

        const GPtrArray *due = drafts_begin_review(review->drafts);
        if (!due)
            continue;

        ask_about(review, due);
        drafts_end_review(review->drafts);
        review->reviews_done++;
    }
    return NULL;
}

void draft_review_wake(DraftReview *review) {
    HOLD_LOCK(&tables_lock);
    if (review->has_thread)
        return;

    review->has_thread = true;
    g_thread_unref(g_thread_new("drafts", look_after_drafts, review));
}

/* The run's other calls */

bool draft_review_holds_up(DraftReview *review, const Call *call, Result result) {
    const Pass *pass = &call->pass;
    if (pass->meets_draft)
        return true;

    /* An exec that is bound to fail is left to the kernel. */
    bool has_failed = result.type == RESULT_CONTINUE || (result.type == RESULT_RETURN && result.value == -ENOENT);
    return has_failed && pass->missing_name && drafts_are_met(review->drafts, MEETING_NAME, pass->missing_name);
}

Result draft_review_await(DraftReview *review, const Call *call) {
    Hold hold;
    if (hold_was_interrupted(call) || !hold_begin(&hold, call, review->asker->link))
        return result_of(-EACCES);

    guint reviews_before = review->reviews_done;
    while (!hold.interruption && review->reviews_done == reviews_before &&
           drafts_are_met(review->drafts, MEETING_ANY, NULL)) {
        drafts_hurry(review->drafts);
        g_usleep(TICK);
    }

    int interruption = hold_end_prompt(&hold);
    return interruption ? result_of(interruption) : result_again();
}

void draft_review_after_denial(DraftReview *review, const Call *call) {
    const Refusal *refusal = &call->pass.refusal;
    if (!refusal->target || refusal->outcome.kind != KIND_WRITE)
        return;

    if (draft_restore_removed(review->files, refusal->target))
        words_say("%s is guarded, and was put back as it was: its replacement was not allowed", refusal->target);
}

static gboolean wake_main_loop(gpointer data G_GNUC_UNUSED) {
    return G_SOURCE_CONTINUE;
}

void draft_review_finish(DraftReview *review, bool (*gives_up)(const void *data), const void *data) {
    review->run_has_ended = true;
    guint timer = g_timeout_add(TICK / G_TIME_SPAN_MILLISECOND, wake_main_loop, NULL);

    while (!drafts_are_done(review->drafts)) {
        if (gives_up(data)) {
            review->interruption = -EINTR;
            daemon_link_wake(review->asker->link);
        }
        g_main_context_iteration(NULL, TRUE);
    }
    g_source_remove(timer);
}
