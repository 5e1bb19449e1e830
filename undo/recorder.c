#include "undo/recorder.h"

#include "undo/limit.h"
#include "undo/reach.h"
#include "undo/snapshot.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>

enum { FILES_OF_ROOM = 4, LARGE_FILE = 1 << 20 };

#define HASH_PRIME G_GUINT64_CONSTANT(0x100000001b3)

typedef enum { BLOB_NONE, BLOB_BUSY, BLOB_LINKED, BLOB_COPIED, BLOB_LOST } BlobState;

/* The original content of a regular file. */
typedef struct {
    dev_t device;
    ino_t inode;
    guint32 number;
    BlobState state;
} Blob;

struct Recorder {
    Shelf shelf;
    int journal;
    GMutex lock;
    GCond idle;
    guint64 seed;
    GHashTable *paths, *fresh; /* hashes of those recorded, and of those among them that were no directory */
    GHashTable *blobs;
    guint32 last_blob;
    guint64 limit;
    guint64 room;
    guint failures;
    char *first_failure;
};

static guint blob_hash(gconstpointer blob) {
    return ((const Blob *)blob)->inode;
}

static gboolean blob_equal(gconstpointer one, gconstpointer other) {
    const Blob *a = one, *b = other;
    return a->inode == b->inode && a->device == b->device;
}

Recorder *recorder_new(const char *id, const char *agent, const char *project, const char *undoes) {
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->shelf =
        (Shelf){g_strdup(id), g_strdup(agent), g_strdup(project), g_strdup(undoes), g_get_real_time(), -1};
    recorder->journal = -1;
    recorder->seed = (guint64)g_random_int() << 32 | g_random_int();
    recorder->paths = g_hash_table_new(NULL, NULL);
    recorder->fresh = g_hash_table_new(NULL, NULL);
    recorder->blobs = g_hash_table_new_full(blob_hash, blob_equal, g_free, NULL);
    recorder->limit = undo_limit_from_environment();
    recorder->room = recorder->limit;
    return recorder;
}

/* The key of `path`; NULL if it lies below something fresh, where nothing needs recording. */
static gpointer path_key(const Recorder *recorder, const char *path) {
    guint64 hash = recorder->seed;
    for (; *path; path++) {
        if (*path == '/' && g_hash_table_contains(recorder->fresh, GSIZE_TO_POINTER(hash)))
            return NULL;
        hash = (hash ^ (guchar)*path) * HASH_PRIME;
        hash ^= hash >> 32;
    }
    return GSIZE_TO_POINTER(hash);
}

static bool note_failure(Recorder *recorder, const char *path, int cause) {
    if (recorder->failures++ == 0)
        recorder->first_failure =
            g_strdup_printf("%s (%s)", path, cause == EFBIG ? "over the limit for undo data" : g_strerror(cause));
    return false;
}

static bool append(Recorder *recorder, const char *path, const State *state) {
    g_autoptr(GString) record = g_string_new("");
    state_format(record, path, state);
    if (recorder->shelf.directory < 0)
        recorder->journal = shelf_create(&recorder->shelf);
    ssize_t written = recorder->journal < 0 ? -1 : write(recorder->journal, record->str, record->len);
    if (written == (ssize_t)record->len)
        return true;
    int cause = written < 0 && errno != EBADF ? errno : ENOSPC;
    shelf_mark_incomplete(recorder->journal);
    if (written > 0 && ftruncate(recorder->journal, lseek(recorder->journal, 0, SEEK_END) - written) < 0)
        fd_clear(&recorder->journal); /* What followed half a record would be misread. */
    errno = cause;
    return false;
}

static Blob *find_blob(const Recorder *recorder, const struct stat *st) {
    return st && S_ISREG(st->st_mode)
               ? g_hash_table_lookup(recorder->blobs, &(Blob){.device = st->st_dev, .inode = st->st_ino})
               : NULL;
}

static bool record_path(Recorder *recorder, const char *path, int directory, const char *name, const struct stat *st) {
    gpointer key = path_key(recorder, path);
    if (!key || !g_hash_table_add(recorder->paths, key))
        return true;
    g_auto(State) state = st ? state_read(directory, name, NULL) : (State){0};
    Blob *blob = find_blob(recorder, st);
    if (!blob && st && S_ISREG(st->st_mode))
        g_hash_table_add(
            recorder->blobs,
            blob = g_memdup2(&(Blob){st->st_dev, st->st_ino, ++recorder->last_blob, BLOB_NONE}, sizeof *blob));
    state.blob = blob ? blob->number : 0;
    if (!S_ISDIR(state.mode))
        g_hash_table_add(recorder->fresh, key);
    return append(recorder, path, &state) || note_failure(recorder, path, errno);
}

static bool leaves_room(int store, off_t size) {
    struct statvfs disk;
    errno = ENOSPC;
    return size < LARGE_FILE || (fstatvfs(store, &disk) == 0 && disk.f_bavail * disk.f_frsize > 2 * (guint64)size);
}

static bool copy_blob(int store, const char *blob, int directory, const char *name, off_t size) {
    g_autofree char *partial = g_strconcat(blob, ".part", NULL);
    AUTO_FD int from = leaves_room(store, size) ? reach_open(directory, name) : -1;
    AUTO_FD int to = from < 0 ? -1 : openat(store, partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (to >= 0 && reach_copy(from, to) && fchmod(to, 0600) == 0 && renameat(store, partial, store, blob) == 0)
        return true;
    int cause = errno;
    unlinkat(store, partial, 0);
    errno = cause;
    return false;
}

/* The lock is released meanwhile, so that a long copy holds up only calls on the same file. */
static BlobState store_blob(Recorder *recorder, Blob *blob, int directory, const char *name, const struct stat *st,
                            Loss loss) {
    int store = recorder->shelf.directory;
    guint64 cost = blob->state == BLOB_LINKED ? 0 : st->st_size;
    BlobName file = shelf_blob_name(blob->number);
    errno = EFBIG;
    if (cost > recorder->room)
        return BLOB_LOST;
    recorder->room -= cost;
    blob->state = BLOB_BUSY;

    g_mutex_unlock(&recorder->lock);
    BlobState state = BLOB_LINKED;
    /* Through another name, the run could still change a file that has one. */
    if (loss != LOSES_NAME || st->st_nlink > 1 || linkat(directory, name, store, file.text, 0) < 0) {
        errno = EFBIG;
        state = (guint64)st->st_size <= recorder->limit / FILES_OF_ROOM &&
                        copy_blob(store, file.text, directory, name, st->st_size)
                    ? BLOB_COPIED
                    : BLOB_LOST;
    }
    int cause = errno;
    g_mutex_lock(&recorder->lock);
    g_cond_broadcast(&recorder->idle);
    recorder->room += state == BLOB_LOST ? cost : 0;
    errno = cause;
    return state;
}

bool recorder_save(Recorder *recorder, const char *path, int directory, const char *name, const struct stat *st,
                   Loss loss) {
    SCOPED_LOCK(&recorder->lock);
    if (st && st->st_nlink == 0)
        return true;
    bool recorded = record_path(recorder, path, directory, name, st);
    Blob *blob;
    while ((blob = find_blob(recorder, st)) && blob->state == BLOB_BUSY)
        g_cond_wait(&recorder->idle, &recorder->lock);
    if (!blob || !recorded || loss == LOSES_NOTHING)
        return recorded;

    /* A deleted file can still be written through a descriptor, and its link in the store with it. */
    if (blob->state == BLOB_NONE || (blob->state == BLOB_LINKED && loss == LOSES_CONTENT)) {
        if ((blob->state = store_blob(recorder, blob, directory, name, st, loss)) == BLOB_LOST) {
            note_failure(recorder, path, errno);
            unlinkat(recorder->shelf.directory, shelf_blob_name(blob->number).text, 0);
            append(recorder, "", &(State){.blob = blob->number});
        }
    }
    bool saved = blob->state != BLOB_LOST;
    if (blob->state != BLOB_LINKED && loss == LOSES_NAME && st->st_nlink == 1) /* Its number will be reused. */
        g_hash_table_remove(recorder->blobs, blob);
    return saved;
}

void recorder_cancel(Recorder *recorder, const struct stat *st) {
    SCOPED_LOCK(&recorder->lock);
    Blob *blob = find_blob(recorder, st);
    struct stat saved;
    /* With one link left, another thread's removal did come about. */
    if (blob && blob->state == BLOB_LINKED &&
        fstatat(recorder->shelf.directory, shelf_blob_name(blob->number).text, &saved, 0) == 0 && saved.st_nlink > 1) {
        unlinkat(recorder->shelf.directory, shelf_blob_name(blob->number).text, 0);
        recorder->room += st->st_size;
        blob->state = BLOB_NONE;
    }
}

bool recorder_is_fresh(Recorder *recorder, const char *path) {
    SCOPED_LOCK(&recorder->lock);
    gpointer key = path_key(recorder, path);
    return !key || g_hash_table_contains(recorder->fresh, key);
}

guint recorder_finish(Recorder *recorder, const char **first) {
    SCOPED_LOCK(&recorder->lock);
    struct stat journal;
    if (recorder->journal >= 0)
        snapshot_write(&recorder->shelf, 0);
    else if (recorder->shelf.undoes && recorder->shelf.directory >= 0 &&
             fstatat(recorder->shelf.directory, SHELF_BEFORE, &journal, 0) == 0 && journal.st_size == 0)
        shelf_remove(&recorder->shelf); /* An undo that could note nothing has changed nothing. */
    fd_clear(&recorder->journal);
    *first = recorder->first_failure;
    return recorder->failures;
}
