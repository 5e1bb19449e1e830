#include "undo/settle.h"

#include "base/tree.h"
#include "undo/format_1.h"
#include "undo/journal.h"
#include "undo/opener.h"
#include "undo/prune.h"

#include <dirent.h>
#include <fcntl.h>

/* A run that was killed with its daemon may have written for this long after its last record. */
#define LAST_WRITES_DELAY NANOSECONDS_PER_SECOND

#define ENDING_TIME G_TIME_SPAN_SECOND
#define POLL_INTERVAL G_TIME_SPAN_MILLISECOND

typedef struct {
    const SavedRun *run;
    Replay *replay;
    Journal *journal; /* gets the records too, unless it is NULL */
    Opener *opener;
    gint64 cutoff;
    gint64 deadline; /* until when a file's writers are waited for; monotonic */
} Settling;

static void add_outcome(const Settling *settling, const char *path, const State *state, gint64 changed) {
    Record record = {.type = RECORD_AFTER, .path = path, .state = *state};
    if (!path[0])
        record.flags |= RECORD_IS_CLOSED;
    if (S_ISREG(state->mode) && changed > settling->cutoff)
        record.flags |= RECORD_IS_SHARED;

    /* Whether a directory was moved is not known here, and the flag does no harm if it was not. */
    if (S_ISDIR(state->mode))
        record.flags |= RECORD_IS_MOVED;

    replay_add(&record, settling->replay);
    if (settling->journal)
        journal_add(settling->journal, &record);
}

/* The processes of a killed run take a moment to end, and can write until then. */
static State last_state(const Settling *settling, const char *path, gint64 *changed) {
    while (g_get_monotonic_time() < settling->deadline) {
        AUTO_FD int file = opener_open_file(settling->opener, path);
        if (file_content_writers(file) != WRITERS_SOME)
            break;
        g_usleep(POLL_INTERVAL);
    }
    return opener_state(settling->opener, path, changed);
}

static void settle_path(const Settling *settling, const char *path) {
    gint64 changed = 0;
    g_auto(State) now = last_state(settling, path, &changed);

    /* A file that was to be deleted and is still there must not stay linked to the store. */
    if (settling->journal && S_ISREG(now.mode))
        blob_unshare(settling->run->folder, now.identity);

    while (g_hash_table_contains(settling->replay->unfinished, path))
        add_outcome(settling, path, &now, changed);
}

static int compare_deepest_first(gconstpointer one, gconstpointer other) {
    return strcmp(*(char *const *)other, *(char *const *)one);
}

static void settle_calls(const Settling *settling) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iterator;
    gpointer path;
    g_hash_table_iter_init(&iterator, settling->replay->unfinished);
    while (g_hash_table_iter_next(&iterator, &path, NULL))
        g_ptr_array_add(paths, g_strdup(path));

    g_ptr_array_sort(paths, compare_deepest_first);
    for (guint i = 0; i < paths->len; i++)
        settle_path(settling, g_ptr_array_index(paths, i));
}

typedef struct {
    const Settling *settling;
    guint64 identity;
    char *path;
} NameSearch;

static TreeStep check_name(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    NameSearch *search = data;
    if (type != DT_REG)
        return TREE_ENTER;

    g_autofree char *path = g_strconcat(search->settling->run->project, relative, NULL);
    g_auto(State) state = opener_state(search->settling->opener, path, NULL);
    if (state.identity != search->identity)
        return TREE_SKIP;

    search->path = g_steal_pointer(&path);
    return TREE_STOP;
}

/* A path that may lead to the file, or NULL. One that has lost the names that the run used may have a hard link. */
static char *find_path(const Settling *settling, const File *file) {
    if (file_place(file))
        return entry_present_path(file->place);

    bool may_have_a_name = !file_is_new(file) && (file->before.names > 1 || !file->home);
    if (!may_have_a_name || !settling->run->project)
        return NULL;

    NameSearch search = {.settling = settling, .identity = file->after.identity};
    AUTO_FD int top = fcntl(opener_directory(settling->opener, settling->run->project), F_DUPFD_CLOEXEC, 0);
    tree_walk(top, ".", true, check_name, &search);
    return search.path;
}

/* A file that is no longer where the run left it ends as it was last seen. */
static void settle_open_file(const Settling *settling, const File *file) {
    g_autofree char *path = find_path(settling, file);

    gint64 changed = 0;
    g_auto(State) now = {0};
    if (path)
        now = last_state(settling, path, &changed);

    if (now.identity != file->after.identity) {
        state_clear(&now);
        now = state_copy(&file->after);
        changed = 0;
    }
    add_outcome(settling, RECORD_NO_PATH, &now, changed);
}

static void settle(const SavedRun *run, Replay *replay, Journal *journal, SettleTime time) {
    g_autoptr(Opener) opener = opener_new();
    Settling settling = {run, replay, journal, opener, G_MAXINT64, 0};
    if (time == SETTLE_AFTER_KILL)
        settling.deadline = g_get_monotonic_time() + ENDING_TIME;
    if (time == SETTLE_LATE)
        settling.cutoff = journal_last_write(run) + LAST_WRITES_DELAY;

    settle_calls(&settling);
    replay_choose_places(replay);
    for (guint i = 0; i < replay->files->len; i++) {
        const File *file = g_ptr_array_index(replay->files, i);
        if (file->is_open || (file->calls > 0 && S_ISREG(file->after.mode)))
            settle_open_file(&settling, file);
    }
}

void settle_replay(const SavedRun *run, Replay *replay, SettleTime time) {
    settle(run, replay, NULL, time);
}

/* If this fails, each reader settles the run for itself. */
void settle_run(const SavedRun *run, guint32 checkpoint, SettleTime time) {
    JournalHeader header;
    if (!journal_read_header(run, &header) || header.is_closed)
        return;

    g_autoptr(Replay) replay = replay_run(run, checkpoint, NULL);
    g_autoptr(Journal) journal = replay ? journal_open(run, NULL) : NULL;
    if (!journal)
        return;

    settle(run, replay, journal, time);
    journal->header.is_closed = true;
    journal_flush(journal);
}

static void finish_ended_run(gpointer data, gpointer unused G_GNUC_UNUSED) {
    g_autoptr(SavedRun) run = data;
    saved_run_wait_for_end(run);

    saved_run_lock(run);
    if (run->version == 1)
        format_1_note_end(run);
    settle_run(run, 0, SETTLE_AFTER_KILL);
    g_clear_pointer(&run, saved_run_free);

    undo_store_prune_if_due();
}

void settle_in_background(const char *id) {
    static GThreadPool *pool;

    SavedRun *run = saved_run_open(id, NULL);
    if (!run)
        return;

    if (!pool)
        pool = g_thread_pool_new(finish_ended_run, NULL, -1, FALSE, NULL);
    g_thread_pool_push(pool, run, NULL);
}
