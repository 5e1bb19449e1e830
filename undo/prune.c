#include "undo/prune.h"

#include "base/lock.h"
#include "undo/history.h"
#include "undo/limit.h"
#include "undo/live.h"

enum { KEPT_RUNS = 500 };

#define KEPT_BYTES (4 * UNDO_DEFAULT_LIMIT)
#define PRUNE_INTERVAL G_TIME_SPAN_MINUTE

bool undo_store_drop(const char *id, GError **error) {
    if (undo_store_has_live_run(id))
        return fail(error, "run %s is still going, and keeps its undo data until askfirst stop %s", id, id);

    /* An undo that is under way needs the data to its end. */
    g_autoptr(SavedRun) run = saved_run_open(id, NULL);
    if (run)
        saved_run_lock(run);

    if (!undo_store_remove(id))
        return fail_errno(error, "cannot remove the undo data of run %s", id);
    return true;
}

void undo_store_prune(void) {
    g_autoptr(GPtrArray) runs = history_list();
    gint64 oldest_kept = g_get_real_time() - UNDO_KEPT_DAYS * G_TIME_SPAN_DAY;
    guint64 bytes = 0;

    for (guint i = 0; i < runs->len; i++) {
        const PastRun *past = g_ptr_array_index(runs, i);

        /* No run counts as more than the default limit, so one that was given a higher one pushes no others out. */
        guint64 size = history_size(past->id);
        bytes += MIN(size, UNDO_DEFAULT_LIMIT);

        bool fits = i < KEPT_RUNS && bytes <= KEPT_BYTES;
        gint64 last_active = past->run ? MAX(past->run->started, past->changed) : past->changed;
        if (!fits || last_active < oldest_kept)
            undo_store_drop(past->id, NULL);
    }

    blob_sweep_shared();
    live_sweep();
}

static struct {
    Lock lock;
    bool is_pruning;
    gint64 next_time; /* monotonic */
} schedule;

static bool begin_pruning(void) {
    HOLD_LOCK(&schedule.lock);
    if (schedule.is_pruning || g_get_monotonic_time() < schedule.next_time)
        return false;

    schedule.is_pruning = true;
    return true;
}

static void end_pruning(void) {
    HOLD_LOCK(&schedule.lock);
    schedule.is_pruning = false;
    schedule.next_time = g_get_monotonic_time() + PRUNE_INTERVAL;
}

void undo_store_prune_if_due(void) {
    if (!begin_pruning())
        return;

    undo_store_prune();
    end_pruning();
}
