#include "undo/recorder.h"

#include "base/lock.h"
#include "undo/blob.h"
#include "undo/file_content.h"
#include "undo/limit.h"
#include "undo/path_set.h"
#include "undo/snapshot.h"

#include <fcntl.h>
#include <sys/statvfs.h>

enum {
    COPIES_PER_LIMIT = 4,     /* one copy may take no more than this part of the limit */
    LARGE_FILE_SIZE = 1 << 20 /* from this size on, the disk's free space is checked before a copy */
};

typedef enum {
    CONTENT_IN_PLACE, /* the file itself still holds it, so there is no blob */
    CONTENT_BEING_SAVED,
    CONTENT_LINKED,
    CONTENT_COPIED,
    CONTENT_LOST,
} ContentState;

/* A regular file that was there before the run. It goes by its inode, since the run can rename and link it. */
typedef struct {
    dev_t device;
    ino_t inode;
    guint32 blob;
    ContentState content;
} Original;

/* The arguments of recorder_save(). */
typedef struct {
    const char *path;
    int directory;
    const char *name;
    const struct stat *st;
    Loss loss;
} Entry;

struct Recorder {
    guint64 limit; /* bytes */

    /* The lock guards all that follows. It is held across no copy and no walk. */
    Lock lock;
    GCond content_saved; /* signalled when an Original leaves CONTENT_BEING_SAVED */
    SavedRun *run;       /* once its folder is made, it no longer changes, and can be read without the lock */
    int journal;
    PathSet *paths;
    GHashTable *originals; /* a set of Original */
    guint32 last_blob;
    guint64 bytes_left;
    guint failures;
    char *first_failure;
};

static guint original_hash(gconstpointer data) {
    const Original *original = data;
    return original->inode;
}

static gboolean original_equal(gconstpointer one, gconstpointer other) {
    const Original *one_original = one;
    const Original *other_original = other;
    return one_original->inode == other_original->inode && one_original->device == other_original->device;
}

Recorder *recorder_new(const char *id, const char *agent, const char *project, const char *undoes) {
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->limit = undo_limit_from_environment();
    recorder->run = saved_run_new(id, agent, project, undoes);
    recorder->journal = -1;
    recorder->paths = path_set_new();
    recorder->originals = g_hash_table_new_full(original_hash, original_equal, g_free, NULL);
    recorder->bytes_left = recorder->limit;
    g_cond_init(&recorder->content_saved);
    return recorder;
}

void recorder_free(Recorder *recorder) {
    g_cond_clear(&recorder->content_saved);
    saved_run_free(recorder->run);
    fd_clear(&recorder->journal);
    path_set_free(recorder->paths);
    g_hash_table_unref(recorder->originals);
    g_free(recorder->first_failure);
    g_free(recorder);
}

static Original *find_original(const Recorder *recorder, const struct stat *st) {
    if (!st || !S_ISREG(st->st_mode))
        return NULL;

    Original key = {.device = st->st_dev, .inode = st->st_ino};
    return g_hash_table_lookup(recorder->originals, &key);
}

static Original *find_or_add_original(Recorder *recorder, const struct stat *st) {
    Original *original = find_original(recorder, st);
    if (original)
        return original;

    recorder->last_blob++;
    original = g_new(Original, 1);
    *original =
        (Original){.device = st->st_dev, .inode = st->st_ino, .blob = recorder->last_blob, .content = CONTENT_IN_PLACE};
    g_hash_table_add(recorder->originals, original);
    return original;
}

/* `error` is a negative errno. */
static void note_failure(Recorder *recorder, const char *path, int error) {
    recorder->failures++;
    if (recorder->first_failure)
        return;

    const char *reason = error == -EFBIG ? "over the limit for undo data" : g_strerror(-error);
    recorder->first_failure = g_strdup_printf("%s (%s)", path, reason);
}

/* The first record makes the run's folder, so that a run that changes nothing costs nothing. */
static int append_record(Recorder *recorder, const char *path, const State *state) {
    if (recorder->run->folder < 0) {
        int journal = saved_run_create(recorder->run);
        if (journal < 0)
            return journal;
        recorder->journal = journal;
    }

    /* An earlier failure has closed the journal, or the run is over. */
    if (recorder->journal < 0)
        return -ENOSPC;

    return saved_run_append(&recorder->journal, path, state);
}

/* Puts the path's state in the journal, if this is the first that the run does to it. */
static bool record_path(Recorder *recorder, const Entry *entry) {
    if (!path_set_add(recorder->paths, entry->path))
        return true;

    g_auto(State) state = {0};
    if (entry->st)
        state = state_read(entry->directory, entry->name, NULL);
    if (entry->st && S_ISREG(entry->st->st_mode))
        state.blob = find_or_add_original(recorder, entry->st)->blob;
    if (!S_ISDIR(state.mode))
        path_set_mark_fresh(recorder->paths, entry->path);

    int r = append_record(recorder, entry->path, &state);
    if (r < 0) {
        note_failure(recorder, entry->path, r);
        return false;
    }
    return true;
}

/* As find_original(), but it waits while another thread saves that file, which must not change until then. */
static Original *wait_for_original(Recorder *recorder, const struct stat *st) {
    while (true) {
        /* The search is repeated, since the other thread may have freed the Original. */
        Original *original = find_original(recorder, st);
        if (!original || original->content != CONTENT_BEING_SAVED)
            return original;

        lock_wait(&recorder->lock, &recorder->content_saved);
    }
}

/* A large copy has to leave as much free as it takes, so that saving does not fill the disk for the run. */
static bool disk_has_room(int folder, guint64 size) {
    if (size < LARGE_FILE_SIZE)
        return true;

    struct statvfs disk;
    if (fstatvfs(folder, &disk) < 0)
        return false;

    return disk.f_bavail * disk.f_frsize > 2 * size;
}

static int copy_to_blob(const Recorder *recorder, guint32 blob, const Entry *entry) {
    int folder = recorder->run->folder;
    guint64 size = entry->st->st_size;
    if (size > recorder->limit / COPIES_PER_LIMIT)
        return -EFBIG;
    if (!disk_has_room(folder, size))
        return -ENOSPC;

    AUTO_FD int from = file_content_open(entry->directory, entry->name);
    if (from < 0)
        return from;

    g_autofree char *temporary = g_strconcat(blob_name(blob).text, ".part", NULL);
    return blob_copy(folder, blob, from, temporary);
}

/* A link will do for a file that loses its last name. Through another name, the run could still change it. */
static bool loses_last_name(const Entry *entry) {
    return entry->loss == LOSES_NAME && entry->st->st_nlink == 1;
}

/* It runs without the lock. With CONTENT_LOST, `error` gets a negative errno. */
static ContentState write_blob(const Recorder *recorder, guint32 blob, const Entry *entry, int *error) {
    if (loses_last_name(entry)) {
        int r = blob_link(recorder->run->folder, blob, entry->directory, entry->name);
        if (r == 0)
            return CONTENT_LINKED;
    }

    *error = copy_to_blob(recorder, blob, entry);
    return *error < 0 ? CONTENT_LOST : CONTENT_COPIED;
}

/*
 * Saves a file's content, within the run's limit. Returns 0 or a negative errno. The caller holds the lock, but it is
 * released while the blob is written, so that a long copy holds up only the calls on the same file.
 */
static int save_content(Recorder *recorder, Original *original, const Entry *entry) {
    /* A link that is replaced by a copy has been counted already. */
    guint64 cost = original->content == CONTENT_LINKED ? 0 : entry->st->st_size;
    if (cost > recorder->bytes_left)
        return -EFBIG;

    recorder->bytes_left -= cost;
    original->content = CONTENT_BEING_SAVED;

    int error = 0;
    lock_release(&recorder->lock);
    ContentState content = write_blob(recorder, original->blob, entry, &error);
    lock_acquire(&recorder->lock);

    original->content = content;
    g_cond_broadcast(&recorder->content_saved);
    if (content == CONTENT_LOST)
        recorder->bytes_left += cost;
    return error;
}

static void note_lost_content(Recorder *recorder, Original *original, const char *path, int error) {
    original->content = CONTENT_LOST;
    note_failure(recorder, path, error);

    /* A link from an earlier call is about to change with the file, and must not pass for the old content. */
    blob_remove(recorder->run->folder, original->blob);

    State lost = {.blob = original->blob};
    append_record(recorder, RECORD_LOST_BLOB, &lost);
}

static bool needs_saving(const Original *original, Loss loss) {
    if (original->content == CONTENT_IN_PLACE)
        return true;

    /* A deleted file can still be written through a descriptor, and its link in the store would change with it. */
    return original->content == CONTENT_LINKED && loss == LOSES_CONTENT;
}

bool recorder_save(Recorder *recorder, const char *path, int directory, const char *name, const struct stat *st,
                   Loss loss) {
    /* A file with no name is not at `path`, nor anywhere else that undo could put it back. */
    if (st && st->st_nlink == 0)
        return true;

    const Entry entry = {.path = path, .directory = directory, .name = name, .st = st, .loss = loss};
    HOLD_LOCK(&recorder->lock);

    bool is_recorded = record_path(recorder, &entry);
    Original *original = wait_for_original(recorder, st);
    if (!is_recorded)
        return false;
    if (!original || loss == LOSES_NOTHING)
        return true;

    if (needs_saving(original, loss)) {
        int r = save_content(recorder, original, &entry);
        if (r < 0)
            note_lost_content(recorder, original, path, r);
    }
    bool is_saved = original->content != CONTENT_LOST;

    /* Forget an inode that is about to be freed, since a new file may get its number. */
    if (loses_last_name(&entry) && original->content != CONTENT_LINKED)
        g_hash_table_remove(recorder->originals, original);
    return is_saved;
}

void recorder_cancel(Recorder *recorder, const struct stat *st) {
    HOLD_LOCK(&recorder->lock);

    Original *original = find_original(recorder, st);
    if (!original || original->content != CONTENT_LINKED)
        return;

    struct stat blob;
    if (fstatat(recorder->run->folder, blob_name(original->blob).text, &blob, 0) < 0)
        return;

    /* If the blob is the file's only name, another thread has removed the file after all. */
    if (blob.st_nlink <= 1)
        return;

    blob_remove(recorder->run->folder, original->blob);
    recorder->bytes_left += st->st_size;
    original->content = CONTENT_IN_PLACE;
}

bool recorder_is_fresh(Recorder *recorder, const char *path) {
    HOLD_LOCK(&recorder->lock);
    return path_set_is_fresh(recorder->paths, path);
}

/* Ends the recording. Returns the journal, or -1 if there is none. */
static int take_journal(Recorder *recorder) {
    HOLD_LOCK(&recorder->lock);
    return fd_steal(&recorder->journal);
}

/* An undo leaves alone whatever it cannot record. So one with an empty journal has changed nothing. */
static bool is_undo_without_effect(const SavedRun *run) {
    if (!run->undoes || run->folder < 0)
        return false;

    struct stat journal;
    if (fstatat(run->folder, UNDO_JOURNAL, &journal, 0) < 0)
        return false;

    return journal.st_size == 0;
}

guint recorder_finish(Recorder *recorder, const char **first) {
    /* The journal stays open, so that the run counts as live until its snapshot is written. */
    AUTO_FD int journal = take_journal(recorder);
    if (journal >= 0)
        snapshot_write(recorder->run, SNAPSHOT_NO_CUTOFF);
    else if (is_undo_without_effect(recorder->run))
        saved_run_remove(recorder->run);

    HOLD_LOCK(&recorder->lock);
    *first = recorder->first_failure;
    return recorder->failures;
}
