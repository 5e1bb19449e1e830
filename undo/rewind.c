#include "undo/rewind.h"

#include "undo/history.h"
#include "undo/live.h"
#include "undo/restore.h"
#include "undo/settle.h"

void rewind_free(Rewind *rewind) {
    g_clear_pointer(&rewind->commits, g_array_unref);
    g_clear_pointer(&rewind->steps, g_ptr_array_unref);
    g_clear_pointer(&rewind->changes, changes_free);
    fd_clear(&rewind->hold);
    g_free(rewind->way_back);
    g_free(rewind);
}

static bool hold_if_live(Rewind *rewind, GError **error) {
    const SavedRun *run = rewind->run;
    g_autoptr(GError) cause = NULL;
    if (saved_run_is_live(run))
        rewind->hold = live_hold(run->id, &cause);
    if (rewind->hold >= 0)
        return true;

    /* The run may have ended meanwhile. */
    if (cause && saved_run_is_live(run))
        return fail(error, "%s", cause->message);
    return true;
}

Rewind *rewind_begin(const SavedRun *run, guint32 checkpoint, GError **error) {
    g_autoptr(Rewind) rewind = g_new0(Rewind, 1);
    *rewind = (Rewind){.run = run, .checkpoint = checkpoint, .hold = -1};

    /* A second rewind of the same run waits here, so that it plans from what the first has left. */
    saved_run_lock(run);
    if (!hold_if_live(rewind, error))
        return NULL;

    rewind->changes = changes_load(run, checkpoint, error);
    return rewind->changes ? g_steal_pointer(&rewind) : NULL;
}

static bool has_step(const GPtrArray *steps, bool (*test)(const Step *step)) {
    for (guint i = 0; i < steps->len; i++)
        if (test(g_ptr_array_index(steps, i)))
            return true;
    return false;
}

static bool is_restored(const Step *step) {
    return step->action == STEP_RESTORE;
}

static bool is_concerned(const Step *step) {
    return step->action != STEP_SKIP;
}

static void keep_commits(Rewind *rewind, bool (*test)(const Step *step)) {
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rewind->steps->len; i++) {
        const Step *step = g_ptr_array_index(rewind->steps, i);
        if (test(step))
            g_hash_table_add(passed, step->change);
    }

    for (guint end = rewind->commits->len; end > 0; end--)
        if (!g_hash_table_contains(passed, g_array_index(rewind->commits, Commit, end - 1).reflog))
            g_array_remove_index(rewind->commits, end - 1);
}

static bool restore(Rewind *rewind, bool force, GError **error) {
    const SavedRun *run = rewind->run;
    if (rewind->hold < 0)
        settle_run(run, 0, SETTLE_LATE);

    g_autoptr(Recorder) recorder = recorder_new_for_undo(run, force ? SAVING_FOR_FORCED_UNDO : SAVING_FOR_UNDO);
    g_autofree char *target = checkpoint_id(run->id, rewind->checkpoint);
    g_autofree char *label = g_strconcat("before the rewind to ", target, NULL);
    int way_back = recorder_checkpoint(recorder, rewind->checkpoint == 0 ? "before the undo" : label);
    if (way_back < 0 && !force)
        return fail(error, "there is no room to note what this would replace, so nothing was changed; free some space, "
                           "or do without a way back, with --force");

    plan_restore(rewind->changes, rewind->steps, recorder, force);

    const char *first_unsaved;
    guint unsaved = recorder_finish(recorder, &first_unsaved);
    rewind->unsaved = force ? unsaved : 0;
    if (way_back >= 0)
        rewind->way_back = checkpoint_id(run->id, way_back);
    rewind->outcome = REWIND_DONE;
    return true;
}

bool rewind_apply(Rewind *rewind, char *const *paths, RewindOptions options, GError **error) {
    rewind->commits = commits_find(rewind->changes);
    rewind->steps = plan_make(rewind->changes, paths, options.force);
    if (!plan_check_paths(rewind->changes, rewind->steps, paths, error))
        return false;
    if (!plan_check(rewind->changes, rewind->steps, error))
        return false;

    bool goes_on = options.force || options.partial || !has_step(rewind->steps, step_is_in_the_way);
    if (!goes_on)
        rewind->outcome = REWIND_STOPPED;

    bool has_work = goes_on && !options.dry_run && has_step(rewind->steps, is_restored);
    if (has_work && !restore(rewind, options.force, error))
        return false;

    keep_commits(rewind, goes_on ? is_restored : is_concerned);
    fd_clear(&rewind->hold);
    return true;
}
