#include "undo/restore.h"

#include <fcntl.h>
#include <stdio.h>

/* A file is made under this name and renamed, so a path never holds half of one. */
#define PARTIAL ".askfirst-undo"

typedef struct {
    const Changes *changes;
    Recorder *recorder;
    GHashTable *steps;    /* Change → its Step, for those that are restored */
    GHashTable *borrowed; /* blob number → the Change whose file is linked into the store, on its way back */
    GHashTable *made;     /* blob number → the first path that got it, for hard links */
} Restoring;

static bool failed(Step *step) {
    step->fate = FATE_FAILED;
    step->error = errno ?: EIO;
    return false;
}

static gpointer blob_key(const Change *change) {
    return GSIZE_TO_POINTER(change->before.blob);
}

/* A file that did not reach the store keeps its new name, and so does whichever had that name before. */
static void keep_holders(const Restoring *restoring, const Change *change) {
    for (Step *holder; !change->is_saved && (holder = g_hash_table_lookup(restoring->steps, change->moved_to)) &&
                       holder->fate == FATE_RESTORE;
         change = holder->change)
        holder->fate = FATE_HOLDER;
}

/* A renamed file was never copied. It goes back by way of the store, where it is safe while its new name is removed. */
static void secure_content(Restoring *restoring, Step *step) {
    const Changes *changes = restoring->changes;
    Change *change = (Change *)step->change;
    if (!S_ISREG(change->before.mode) || change->is_saved || change->moved_to == change)
        return;
    int store = changes->shelf->directory;
    BlobName blob = shelf_blob_name(change->before.blob);
    const char *holder = change->moved_to->path;
    if (faccessat(store, blob.text, F_OK, 0) == 0) {
        change->is_saved = true;
    } else if (g_hash_table_contains(restoring->steps, change->moved_to) &&
               linkat(reach_parent(changes->reach, holder, false), reach_name(holder), store, blob.text, 0) == 0) {
        change->is_saved = g_hash_table_insert(restoring->borrowed, blob_key(change), change);
    } else {
        AUTO_FD int from = changes_open_before(changes, change);
        AUTO_FD int to = from < 0 ? -1 : openat(store, PARTIAL, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        change->is_saved =
            (to >= 0 && reach_copy(from, to) && renameat(store, PARTIAL, store, blob.text) == 0) || failed(step);
        unlinkat(store, PARTIAL, 0);
    }
}

static bool save_present(const Restoring *restoring, Step *step, int directory, Loss loss) {
    const Change *change = step->change;
    const char *name = reach_name(change->path);
    struct stat st;
    bool exists = fstatat(directory, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
    if (change->moved_from && g_hash_table_contains(restoring->borrowed, blob_key(change->moved_from)))
        loss = LOSES_NOTHING;
    bool saved = recorder_save(restoring->recorder, change->path, directory, name, exists ? &st : NULL, loss);
    errno = EDQUOT;
    return saved || failed(step);
}

/* All are noted before any is touched, since mending one name of a file shows at its others. */
static void note_present(const Restoring *restoring, Step *step) {
    const char *path = step->change->path;
    int directory = reach_parent(restoring->changes->reach, path, false);
    if (S_ISDIR(step->now.mode)) /* It may have been opened up. */
        (void)!fchmodat(directory, reach_name(path), step->now.mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
    save_present(restoring, step, directory, LOSES_NOTHING);
}

/* Anything but a directory is replaced by a rename instead. */
static void remove_present(const Restoring *restoring, Step *step) {
    const Change *change = step->change;
    bool is_directory = S_ISDIR(step->now.mode);
    if (!step->now.mode || (change->before.mode && is_directory == S_ISDIR(change->before.mode)))
        return;
    int directory = reach_parent(restoring->changes->reach, change->path, true);
    if (save_present(restoring, step, directory, LOSES_NAME) &&
        unlinkat(directory, reach_name(change->path), is_directory ? AT_REMOVEDIR : 0) < 0)
        failed(step);
}

static bool set_attributes(int directory, const char *name, const State *state) {
    gint64 second = G_GINT64_CONSTANT(1000000000), within = (state->modified % second + second) % second;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {(state->modified - within) / second, within}};
    return (S_ISLNK(state->mode) || fchmodat(directory, name, state->mode & ALLPERMS, AT_SYMLINK_NOFOLLOW) == 0) &&
           utimensat(directory, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool write_content(const Restoring *restoring, const Change *change, int directory, const char *name,
                          int flags) {
    AUTO_FD int from = changes_open_before(restoring->changes, change);
    AUTO_FD int to =
        from < 0 ? -1 : openat(directory, name, flags | O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    return to >= 0 && reach_copy(from, to);
}

static bool make_partial(const Restoring *restoring, const Change *change, int directory) {
    const State *before = &change->before;
    if (S_ISLNK(before->mode))
        return symlinkat(before->link, directory, PARTIAL) == 0;
    if (!S_ISREG(before->mode))
        return mkfifoat(directory, PARTIAL, 0600) == 0;
    if (g_hash_table_contains(restoring->borrowed, blob_key(change)) &&
        linkat(restoring->changes->shelf->directory, shelf_blob_name(before->blob).text, directory, PARTIAL, 0) == 0)
        return true;
    const char *twin = g_hash_table_lookup(restoring->made, blob_key(change));
    if (twin &&
        linkat(reach_parent(restoring->changes->reach, twin, false), reach_name(twin), directory, PARTIAL, 0) == 0)
        return true;
    return write_content(restoring, change, directory, PARTIAL, O_CREAT | O_EXCL);
}

/* A file with other names is mended in place, so that those come back too. */
static bool mends_in_place(const Step *step, int directory) {
    const Change *change = step->change;
    struct stat st;
    return S_ISREG(step->now.mode) && S_ISREG(change->before.mode) &&
           (change->is_saved
                ? step->now.identity == change->before.identity &&
                      fstatat(directory, reach_name(change->path), &st, AT_SYMLINK_NOFOLLOW) == 0 && st.st_nlink > 1
                : true);
}

static void put_back(const Restoring *restoring, Step *step) {
    const Change *change = step->change;
    const char *name = reach_name(change->path);
    Reach *reach = restoring->changes->reach;
    AUTO_FD int directory = fcntl(reach_parent(reach, change->path, true), F_DUPFD_CLOEXEC, 0);
    bool in_place = mends_in_place(step, directory), done;
    errno = ENOTDIR;
    if ((directory < 0 && !failed(step)) || !save_present(restoring, step, directory,
                                                          !in_place          ? LOSES_NAME
                                                          : change->is_saved ? LOSES_CONTENT
                                                                             : LOSES_NOTHING))
        return;

    if (S_ISDIR(change->before.mode)) {
        if ((done = S_ISDIR(step->now.mode) || mkdirat(directory, name, S_IRWXU) == 0))
            reach_set_mode(reach, change->path, change->before.mode);
    } else if (in_place) {
        done = (!change->is_saved || (fchmodat(directory, name, 0600, AT_SYMLINK_NOFOLLOW) == 0 &&
                                      write_content(restoring, change, directory, name, O_TRUNC))) &&
               set_attributes(directory, name, &change->before);
    } else {
        unlinkat(directory, PARTIAL, 0);
        done = make_partial(restoring, change, directory) && set_attributes(directory, PARTIAL, &change->before) &&
               renameat(directory, PARTIAL, directory, name) == 0;
    }
    if (!done)
        failed(step);
    else if (change->before.blob)
        g_hash_table_insert(restoring->made, blob_key(change), change->path);
    if (!in_place && (!done || change->moved_to))
        unlinkat(directory, PARTIAL, 0); /* A rename onto another name of the same file leaves both. */
}

/* Once the file is back, its link in the store would only follow later edits. */
static void return_borrowed(gpointer blob, gpointer change, gpointer data) {
    const Restoring *restoring = data;
    const Step *step = g_hash_table_lookup(restoring->steps, change);
    if (step->fate == FATE_RESTORE)
        unlinkat(restoring->changes->shelf->directory, shelf_blob_name(GPOINTER_TO_SIZE(blob)).text, 0);
}

void restore(const Changes *changes, GArray *steps, Recorder *recorder) {
    g_autoptr(GHashTable) by_change = g_hash_table_new(NULL, NULL), borrowed = g_hash_table_new(NULL, NULL),
                          made = g_hash_table_new(NULL, NULL);
    Restoring restoring = {changes, recorder, by_change, borrowed, made};
    Step *first = &g_array_index(steps, Step, 0), *end = first + steps->len;
    for (Step *step = first; step < end; step++)
        if (step->fate == FATE_RESTORE)
            g_hash_table_insert(by_change, (gpointer)step->change, step);
    for (Step *step = first; step < end; step++)
        if (step->fate == FATE_RESTORE)
            note_present(&restoring, step);
    for (Step *step = first; step < end; step++)
        if (step->fate == FATE_RESTORE)
            secure_content(&restoring, step);
    for (Step *step = first; step < end; step++)
        if (step->fate == FATE_FAILED && S_ISREG(step->change->before.mode))
            keep_holders(&restoring, step->change);
    for (Step *step = end; step-- > first;)
        if (step->fate == FATE_RESTORE)
            remove_present(&restoring, step);
    for (Step *step = first; step < end; step++)
        if (step->fate == FATE_RESTORE && step->change->before.mode)
            put_back(&restoring, step);
    g_hash_table_foreach(borrowed, return_borrowed, &restoring);
}
