#include "undo/prune.h"

#include "base/lock.h"
#include "base/tree.h"
#include "undo/limit.h"
#include "undo/store.h"

#include <fcntl.h>

enum { KEPT_RUNS = 500 };

#define KEPT_BYTES (4 * UNDO_DEFAULT_LIMIT)
#define PRUNE_INTERVAL G_TIME_SPAN_MINUTE

typedef struct {
    int folder;
    guint64 bytes;
} DiskUsage;

static TreeStep add_file_usage(const char *relative G_GNUC_UNUSED, const char *name, unsigned type G_GNUC_UNUSED,
                               void *data) {
    DiskUsage *usage = data;
    struct stat st;
    if (fstatat(usage->folder, name, &st, AT_SYMLINK_NOFOLLOW) == 0)
        usage->bytes += st.st_blocks * S_BLKSIZE;
    return TREE_SKIP;
}

/* No run counts as more than the default limit, so one that was given a higher limit does not push the others out. */
static guint64 counted_bytes(const SavedRun *run) {
    DiskUsage usage = {.folder = run->folder};
    tree_walk(run->folder, ".", false, add_file_usage, &usage);
    return MIN(usage.bytes, UNDO_DEFAULT_LIMIT);
}

void undo_store_prune(void) {
    g_autoptr(GPtrArray) runs = undo_store_list();
    gint64 oldest_kept = g_get_real_time() - UNDO_KEPT_DAYS * G_TIME_SPAN_DAY;
    guint64 bytes = 0;

    for (guint i = 0; i < runs->len; i++) {
        const SavedRun *run = g_ptr_array_index(runs, i);
        bytes += counted_bytes(run);

        bool fits = i < KEPT_RUNS && bytes <= KEPT_BYTES;
        if (fits && run->started >= oldest_kept)
            continue;
        if (!saved_run_is_live(run))
            saved_run_remove(run);
    }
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
