#include "undo/blob.h"

#include "undo/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/*
 * This folder of the store has a hard link to each copy, under its digest. For a large file it also has a symlink to
 * that, named after the file's inode and times, by which the copy is found without reading the file.
 */
#define SHARED_FOLDER "shared"

enum {
    LARGE_FILE_SIZE = 1 << 20,

    /* Every copy gets this modification time, in seconds, so one that was written to since is not shared again. */
    SEALED_TIME = 1,
};

/* A file that changed more recently than this can change again without getting another time. */
#define CLOCK_TICK (20 * G_TIME_SPAN_MILLISECOND)

BlobName blob_name(const Blob *blob) {
    BlobName name;
    if (blob->kind == BLOB_COPY)
        g_strlcpy(name.text, blob->digest.text, sizeof name.text);
    else
        snprintf(name.text, sizeof name.text, "%" G_GUINT64_FORMAT, blob->number);
    return name;
}

/* A link that could not be replaced by a copy is renamed to this, which needs no room. */
static BlobName given_up_name(const Blob *blob) {
    BlobName name = blob_name(blob);
    g_strlcat(name.text, ".lost", sizeof name.text);
    return name;
}

/* A copy is shared by its digest, so a run must not be able to make two alike. A link's names nothing. */
int blob_take_digest(Blob *blob, int file) {
    if (blob->kind == BLOB_LINK)
        return file_content_quick_digest(file, &blob->digest);
    return file_content_digest(file, &blob->digest);
}

int blob_open(int folder, const Blob *blob) {
    if (!blob_is_stored(blob))
        return -ENOENT;

    return file_content_open(folder, blob_name(blob).text);
}

int blob_link(int folder, int directory, const char *name, const State *state, Blob *blob) {
    Blob link = {.kind = BLOB_LINK, .number = state->identity, .size = state->size, .modified = state->modified};
    if (linkat(directory, name, folder, blob_name(&link).text, 0) < 0)
        return negative_errno(-1);

    *blob = link;
    return 0;
}

/* A copy that has not got its name yet, and is removed unless it does. */
typedef struct {
    int folder;
    int fd;
    char *name;
} Unfinished;

static void unfinished_clear(Unfinished *copy) {
    if (copy->name)
        unlinkat(copy->folder, copy->name, 0);
    fd_clear(&copy->fd);
    g_free(copy->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unfinished, unfinished_clear)

static int unfinished_write(Unfinished *copy, int from, struct timespec modified) {
    copy->name = g_strdup_printf("%d.part", gettid());
    copy->fd = undo_store_create_file(copy->folder, copy->name);
    if (copy->fd < 0)
        return copy->fd;

    int r = file_content_copy(from, copy->fd);
    if (r < 0)
        return r;

    return negative_errno(futimens(copy->fd, (struct timespec[]){modified, modified}));
}

static int unfinished_install(Unfinished *copy, const Blob *blob) {
    if (renameat(copy->folder, copy->name, copy->folder, blob_name(blob).text) < 0)
        return negative_errno(-1);

    g_clear_pointer(&copy->name, g_free);
    return 0;
}

static int replace_link(int folder, const Blob *link, const State *state) {
    AUTO_FD int from = blob_open(folder, link);
    if (from < 0)
        return from;

    g_auto(Unfinished) copy = {.folder = folder, .fd = -1};
    int r = unfinished_write(&copy, from, state_modified_time(state));
    if (r < 0)
        return r;
    if (fsync(copy.fd) < 0)
        return negative_errno(-1);

    return unfinished_install(&copy, link);
}

void blob_unshare(int folder, guint64 identity) {
    const Blob link = {.kind = BLOB_LINK, .number = identity};
    g_auto(State) state = state_read(folder, blob_name(&link).text, NULL);
    if (!state_exists(&state) || state.identity != identity)
        return;

    if (replace_link(folder, &link, &state) < 0)
        renameat(folder, blob_name(&link).text, folder, given_up_name(&link).text);
}

/* Sharing */

static bool is_sealed(int directory, const Blob *blob) {
    struct stat st;
    if (fstatat(directory, blob_name(blob).text, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return false;

    return (guint64)st.st_size == blob->size && st.st_mtime == SEALED_TIME;
}

/* Gives the run's folder this blob, if it or any other run has it. */
static bool take_shared(int folder, int shared, const Blob *blob) {
    if (is_sealed(folder, blob))
        return true;
    if (!is_sealed(shared, blob))
        return false;

    BlobName name = blob_name(blob);
    return linkat(shared, name.text, folder, name.text, 0) == 0;
}

/* Names this very version of a large file. NULL if its times might not show the next change. */
static char *version_name(int file) {
    gint64 changed = 0;
    g_auto(State) state = state_read(file, "", &changed);
    if (state.size < LARGE_FILE_SIZE)
        return NULL;
    if (changed / 1000 + CLOCK_TICK > g_get_real_time())
        return NULL;
    if (file_content_writers(file) != WRITERS_NONE)
        return NULL;

    return g_strdup_printf("%" G_GUINT64_FORMAT "-%" G_GINT64_FORMAT, state.identity, changed);
}

bool blob_find_copy(int folder, int file, Blob *blob) {
    g_autofree char *version = version_name(file);
    struct stat st;
    if (!version || fstat(file, &st) < 0)
        return false;

    AUTO_FD int shared = undo_store_open_folder(SHARED_FOLDER);
    Blob copy = {.kind = BLOB_COPY, .size = st.st_size};
    if (readlinkat(shared, version, copy.digest.text, sizeof copy.digest.text - 1) < 0)
        return false;
    if (!take_shared(folder, shared, &copy))
        return false;

    *blob = copy;
    return true;
}

/* Sharing only saves room, so a failure here is none of the copy's. */
static void offer(int folder, int shared, const Blob *blob) {
    BlobName name = blob_name(blob);
    unlinkat(shared, name.text, 0);
    (void)!linkat(folder, name.text, shared, name.text, 0);
}

int blob_copy(int folder, int file, Blob *blob) {
    g_autofree char *version = version_name(file);
    g_auto(Unfinished) unfinished = {.folder = folder, .fd = -1};
    int r = unfinished_write(&unfinished, file, (struct timespec){.tv_sec = SEALED_TIME});
    if (r < 0)
        return r;

    /* The size and the digest are those of the copy, since the file may be changing. */
    Blob copy = {.kind = BLOB_COPY, .size = lseek(unfinished.fd, 0, SEEK_END)};
    r = blob_take_digest(&copy, unfinished.fd);
    if (r < 0)
        return r;

    AUTO_FD int shared = undo_store_open_folder(SHARED_FOLDER);
    bool is_new = !take_shared(folder, shared, &copy);
    if (is_new) {
        r = unfinished_install(&unfinished, &copy);
        if (r < 0)
            return r;
        offer(folder, shared, &copy);
    }
    if (version)
        (void)!symlinkat(copy.digest.text, shared, version);

    *blob = copy;
    return is_new;
}

void blob_sweep_shared(void) {
    g_autofree char *path = undo_store_path(SHARED_FOLDER);
    AUTO_FD int shared = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    if (!entries)
        return;

    /* This follows the symlinks, which so go with the copies that they name. */
    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries)) {
        struct stat st;
        if (fstatat(shared, name, &st, 0) < 0 || st.st_nlink == 1)
            unlinkat(shared, name, 0);
    }
}

/* Checking */

static bool has_its_digest(int folder, const Blob *blob) {
    AUTO_FD int file = blob_open(folder, blob);
    Blob found = {.kind = blob->kind};
    if (file < 0 || blob_take_digest(&found, file) < 0)
        return false;

    return g_str_equal(found.digest.text, blob->digest.text);
}

BlobHealth blob_check(int folder, const Blob *blob, bool thoroughly) {
    if (!blob_is_stored(blob))
        return BLOB_IS_SOUND;

    g_auto(State) state = state_read(folder, blob_name(blob).text, NULL);
    if (!state_exists(&state) && faccessat(folder, given_up_name(blob).text, F_OK, 0) == 0)
        return BLOB_IS_GIVEN_UP;
    if (!S_ISREG(state.mode) || state.size != blob->size)
        return BLOB_IS_DAMAGED;

    bool has_digest = blob->digest.text[0] != '\0';
    if (!has_digest && blob->kind == BLOB_LINK && state.modified != blob->modified)
        return BLOB_IS_DAMAGED;
    if (has_digest && thoroughly && !has_its_digest(folder, blob))
        return BLOB_IS_DAMAGED;

    return BLOB_IS_SOUND;
}
