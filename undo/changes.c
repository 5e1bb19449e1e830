#include "undo/changes.h"

#include "undo/blob.h"
#include "undo/file_content.h"
#include "undo/snapshot.h"

/* A run that was killed with its daemon may have written for this long after its last record. */
#define LAST_WRITES_DELAY NANOSECONDS_PER_SECOND

static void change_free(gpointer data) {
    Change *change = data;
    state_clear(&change->before);
    state_clear(&change->after);
    g_free(change->path);
    g_free(change);
}

void changes_free(Changes *changes) {
    opener_free(changes->opener);
    g_hash_table_unref(changes->by_path);
    g_ptr_array_unref(changes->all);
    g_free(changes);
}

static Change *find_or_add_change(Changes *changes, const char *path) {
    Change *change = g_hash_table_lookup(changes->by_path, path);
    if (change)
        return change;

    change = g_new0(Change, 1);
    change->path = g_strdup(path);
    g_ptr_array_add(changes->all, change);
    g_hash_table_insert(changes->by_path, change->path, change);
    return change;
}

typedef struct {
    Changes *changes;
    GHashTable *lost_blobs;
} JournalReader;

static void add_journal_record(const char *path, State *state, void *data) {
    const JournalReader *reader = data;
    if (!record_is_of_path(path)) {
        g_hash_table_add(reader->lost_blobs, GSIZE_TO_POINTER(state->blob));
        state_clear(state);
        return;
    }

    Change *change = find_or_add_change(reader->changes, path);
    state_clear(&change->before);
    change->before = *state;
}

static void add_snapshot_record(const char *path, State *state, void *changes) {
    if (!record_is_of_path(path)) {
        state_clear(state);
        return;
    }

    Change *change = find_or_add_change(changes, path);
    state_clear(&change->after);
    change->after = *state;
}

static bool read_snapshot(Changes *changes) {
    return records_read(changes->run->folder, UNDO_SNAPSHOT, add_snapshot_record, changes);
}

/*
 * A run has no snapshot while it is live, or if its broker and the daemon were both killed. In the second case the user
 * may have edited files since, so only what changed up to about the last record is taken for the run's work.
 */
static void load_after_states(Changes *changes) {
    const SavedRun *run = changes->run;
    if (read_snapshot(changes))
        return;

    gint64 cutoff = SNAPSHOT_NO_CUTOFF;
    if (!saved_run_is_live(run)) {
        g_auto(State) journal = state_read(run->folder, UNDO_JOURNAL, NULL);
        cutoff = journal.modified + LAST_WRITES_DELAY;
        snapshot_write(run, cutoff);
    }
    if (read_snapshot(changes))
        return;

    /* The run is live, or the disk has no room for its snapshot. */
    snapshot_take(run, cutoff, add_snapshot_record, changes);
}

static int compare_paths(gconstpointer one, gconstpointer other) {
    const Change *one_change = *(Change *const *)one;
    const Change *other_change = *(Change *const *)other;
    return strcmp(one_change->path, other_change->path);
}

static bool has_same_inode(const Change *change) {
    return change->after.identity == change->before.identity;
}

/* Sets `moved_to` and `moved_from`. Renames are not recorded: they show as an inode that turns up at another path. */
static void find_renames(const Changes *changes) {
    g_autoptr(GHashTable) arrivals = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = g_ptr_array_index(changes->all, i);
        if (state_exists(&change->after) && !has_same_inode(change))
            g_hash_table_insert(arrivals, &change->after.identity, change);
    }

    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = g_ptr_array_index(changes->all, i);
        if (!state_exists(&change->before))
            continue;
        if (has_same_inode(change)) {
            change->moved_to = change;
            continue;
        }

        change->moved_to = g_hash_table_lookup(arrivals, &change->before.identity);
        if (change->moved_to)
            change->moved_to->moved_from = change;
    }
}

/* Sets `is_saved` and `is_lost`. */
static void locate_content(const Changes *changes, Change *change, GHashTable *lost_blobs) {
    guint64 blob = change->before.blob;
    if (!blob)
        return;

    change->is_saved = blob_exists(changes->run->folder, blob);
    if (change->is_saved)
        return;

    change->is_lost = !change->moved_to || g_hash_table_contains(lost_blobs, GSIZE_TO_POINTER(blob));
}

static bool run_made_a_difference(const Changes *changes, const Change *change) {
    if (!state_equal(&change->before, &change->after))
        return true;
    if (!S_ISREG(change->before.mode))
        return false;

    /* A run can put a file's times back, so equal states prove nothing about content, which has to be compared. */
    g_auto(State) now = opener_state(changes->opener, change->path, NULL);
    if (state_equal(&now, &change->after))
        return !changes_is_as_before(changes, change, &now);

    /* The file has changed since, so the run's content is gone. All that is known is whether the run replaced it. */
    return change->moved_to != change;
}

Changes *changes_load(const SavedRun *run) {
    Changes *changes = g_new0(Changes, 1);
    changes->run = run;
    changes->opener = opener_new();
    changes->all = g_ptr_array_new_with_free_func(change_free);
    changes->by_path = g_hash_table_new(g_str_hash, g_str_equal);

    g_autoptr(GHashTable) lost_blobs = g_hash_table_new(NULL, NULL);
    JournalReader reader = {.changes = changes, .lost_blobs = lost_blobs};
    records_read(run->folder, UNDO_JOURNAL, add_journal_record, &reader);
    load_after_states(changes);

    g_ptr_array_sort(changes->all, compare_paths);
    find_renames(changes);

    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = g_ptr_array_index(changes->all, i);
        locate_content(changes, change, lost_blobs);
        change->differs = run_made_a_difference(changes, change);
    }
    return changes;
}

int changes_open_before(const Changes *changes, const Change *change) {
    if (change->is_saved)
        return blob_open(changes->run->folder, change->before.blob);
    if (change->is_lost || !change->moved_to)
        return -ENOENT;

    const Change *holder = change->moved_to;
    g_auto(State) now = opener_state(changes->opener, holder->path, NULL);
    if (!state_equal(&now, &holder->after))
        return -ESTALE;

    return opener_open_file(changes->opener, holder->path);
}

bool changes_is_as_before(const Changes *changes, const Change *change, const State *now) {
    if (!state_equal(&change->before, now))
        return false;
    if (!S_ISREG(now->mode))
        return true;

    /* The recorder tries to save a file before any write. If it never had to, the inode still has its old content. */
    bool may_have_been_written = change->is_saved || change->is_lost;
    if (now->identity == change->before.identity && !may_have_been_written)
        return true;

    AUTO_FD int before = changes_open_before(changes, change);
    if (before < 0)
        return false;

    AUTO_FD int present = opener_open_file(changes->opener, change->path);
    if (present < 0)
        return false;

    return file_content_equal(before, present);
}
