#include "undo/snapshot.h"

#include "base/tree.h"
#include "undo/opener.h"
#include "undo/prune.h"

#include <fcntl.h>
#include <stdio.h>

typedef struct {
    Opener *opener;
    gint64 cutoff;
    RecordFunc func;
    void *data;
    const char *new_directory; /* the top of the walk that is under way */
} Snapshot;

/* Passes the path's state on. Returns whether it is a directory. */
static bool add_path(const Snapshot *snapshot, const char *path) {
    gint64 change_time = 0;
    State state = opener_state(snapshot->opener, path, &change_time);

    bool is_directory = S_ISDIR(state.mode);
    if (!is_directory && change_time > snapshot->cutoff)
        state.mode = STATE_UNKNOWN;

    snapshot->func(path, &state, snapshot->data);
    return is_directory;
}

static TreeStep add_new_entry(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                              void *data) {
    const Snapshot *snapshot = data;
    g_autofree char *path = g_strconcat(snapshot->new_directory, relative, NULL);
    bool is_directory = add_path(snapshot, path);

    /* The opener gives the directory the permissions that the walk needs to enter it. */
    if (is_directory)
        opener_directory(snapshot->opener, path);
    return TREE_ENTER;
}

/* The journal has no records of what lies below a directory that the run made, so that is walked. */
static void add_journal_path(const char *path, State *before, void *data) {
    Snapshot *snapshot = data;
    bool was_directory = S_ISDIR(before->mode);
    state_clear(before);
    if (!record_is_of_path(path))
        return;

    bool is_directory = add_path(snapshot, path);
    if (!is_directory || was_directory)
        return;

    snapshot->new_directory = path;
    tree_walk(opener_directory(snapshot->opener, path), ".", false, add_new_entry, snapshot);
}

void snapshot_take(const SavedRun *run, gint64 cutoff, RecordFunc func, void *data) {
    g_autoptr(Opener) opener = opener_new();
    Snapshot snapshot = {.opener = opener, .cutoff = cutoff, .func = func, .data = data};
    records_read(run->folder, UNDO_JOURNAL, add_journal_path, &snapshot);
}

static void write_record(const char *path, State *state, void *file) {
    g_autoptr(GString) record = g_string_new("");
    record_format(record, path, state);
    state_clear(state);

    fwrite(record->str, 1, record->len, file);
}

/* Closes `fd`. */
static bool write_records(const SavedRun *run, gint64 cutoff, int fd) {
    FILE *file = fdopen(fd, "w");
    if (!file) {
        close(fd);
        return false;
    }

    snapshot_take(run, cutoff, write_record, file);
    bool is_written = !ferror(file);
    bool is_closed = fclose(file) == 0;
    return is_written && is_closed;
}

void snapshot_write(const SavedRun *run, gint64 cutoff) {
    if (faccessat(run->folder, UNDO_SNAPSHOT, F_OK, 0) == 0)
        return;

    g_autofree char *temporary = g_strdup_printf(UNDO_SNAPSHOT "-%08x", g_random_int());
    int fd = openat(run->folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;

    /* The daemon and a command may both be at it. Unlike a rename, a link lets the first snapshot stand. */
    if (write_records(run, cutoff, fd))
        (void)!linkat(run->folder, temporary, run->folder, UNDO_SNAPSHOT, 0);
    unlinkat(run->folder, temporary, 0);
}

static void finish_ended_run(gpointer data, gpointer unused G_GNUC_UNUSED) {
    g_autoptr(SavedRun) run = data;
    saved_run_wait_for_end(run);
    snapshot_write(run, SNAPSHOT_NO_CUTOFF);

    undo_store_prune_if_due();
}

void snapshot_in_background(const char *id) {
    static GThreadPool *pool;

    SavedRun *run = saved_run_open(id, NULL);
    if (!run)
        return;

    if (!pool)
        pool = g_thread_pool_new(finish_ended_run, NULL, -1, FALSE, NULL);
    g_thread_pool_push(pool, run, NULL);
}
