#include "undo/restore.h"

#include "undo/blob.h"
#include "undo/file_content.h"

#include <fcntl.h>
#include <stdio.h>

/* A file is made under this name and renamed, so a path never holds half of one. */
#define TEMPORARY_NAME ".askfirst-undo"

typedef struct {
    const Changes *changes;
    Opener *opener;
    int run_folder;
    Recorder *recorder;

    /* Maps a Change to its Step, for those that the plan was to restore. */
    GHashTable *planned;

    /* Maps a blob's number to its Step, where the blob is a link to a renamed file that is on its way back. */
    GHashTable *in_transit;

    /* Maps a blob's number to a path that has been given that content, so that hard links come back as such. */
    GHashTable *restored_paths;
} Restorer;

static gpointer blob_key(const Change *change) {
    return GSIZE_TO_POINTER(change->before.blob);
}

static bool is_in_transit(const Restorer *restorer, const Change *change) {
    return g_hash_table_contains(restorer->in_transit, blob_key(change));
}

/* `error` is a negative errno. */
static void fail_step(Step *step, int error) {
    step->action = STEP_LEAVE_FAILED;
    step->error = -error;
}

/* Hands what is at the path now to the undo's own recorder. If that fails, the step is given up. */
static bool save_present(const Restorer *restorer, Step *step, int directory, Loss loss) {
    const Change *change = step->change;
    const char *name = name_in_parent(change->path);
    struct stat st;
    bool exists = fstatat(directory, name, &st, AT_SYMLINK_NOFOLLOW) == 0;

    /* A file that goes back to its old name is only being renamed. */
    if (change->moved_from && is_in_transit(restorer, change->moved_from))
        loss = LOSES_NOTHING;

    if (recorder_save(restorer->recorder, change->path, directory, name, exists ? &st : NULL, loss))
        return true;

    step->action = STEP_LEAVE_CANNOT_SAVE;
    return false;
}

static void record_present(const Restorer *restorer, Step *step) {
    const char *path = step->change->path;
    int directory = opener_parent(restorer->opener, path);

    /* The opener may have added permissions to a directory, and the record has to show its true mode. */
    if (S_ISDIR(step->now.mode))
        (void)!fchmodat(directory, name_in_parent(path), step->now.mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);

    save_present(restorer, step, directory, LOSES_NOTHING);
}

/* A link will do only if the file is about to lose its new name. Otherwise both names would be one file afterwards. */
static bool link_renamed_file(const Restorer *restorer, Step *step) {
    const Change *change = step->change;
    if (!g_hash_table_contains(restorer->planned, change->moved_to))
        return false;

    const char *new_path = change->moved_to->path;
    int directory = opener_parent(restorer->opener, new_path);
    if (blob_link(restorer->run_folder, change->before.blob, directory, name_in_parent(new_path)) < 0)
        return false;

    g_hash_table_insert(restorer->in_transit, blob_key(change), step);
    return true;
}

static int store_renamed_file(const Restorer *restorer, Step *step) {
    const Change *change = step->change;

    /* Another name of the same file may have put it there already. */
    if (blob_exists(restorer->run_folder, change->before.blob))
        return 0;
    if (link_renamed_file(restorer, step))
        return 0;

    AUTO_FD int from = changes_open_before(restorer->changes, change);
    if (from < 0)
        return from;

    return blob_copy(restorer->run_folder, change->before.blob, from, TEMPORARY_NAME);
}

/* A renamed file was never copied. It goes back by way of the store, where it is safe while its new name is removed. */
static void secure_renamed_file(const Restorer *restorer, Step *step) {
    Change *change = step->change;
    if (!S_ISREG(change->before.mode) || change->is_saved)
        return;
    if (change->moved_to == change)
        return;

    int r = store_renamed_file(restorer, step);
    if (r < 0)
        fail_step(step, r);
    else
        change->is_saved = true;
}

/* A renamed file that did not get into the store keeps its new name, and so does whichever had that name before. */
static void keep_holders_of_failed_step(const Restorer *restorer, const Step *step) {
    if (step->action != STEP_LEAVE_FAILED && step->action != STEP_LEAVE_CANNOT_SAVE)
        return;
    if (!S_ISREG(step->change->before.mode))
        return;

    const Change *change = step->change;
    while (!change->is_saved) {
        Step *holder = g_hash_table_lookup(restorer->planned, change->moved_to);
        if (!holder || holder->action != STEP_RESTORE)
            return;

        holder->action = STEP_LEAVE_HOLDER;
        change = holder->change;
    }
}

/* A directory that is to be one stays, and anything else that is to be no directory is replaced by a rename. */
static bool needs_removing(const Step *step) {
    const State *before = &step->change->before;
    if (!state_exists(&step->now))
        return false;
    if (!state_exists(before))
        return true;

    return S_ISDIR(step->now.mode) != S_ISDIR(before->mode);
}

static void remove_present(const Restorer *restorer, Step *step) {
    const char *path = step->change->path;
    if (!needs_removing(step))
        return;

    int directory = opener_writable_parent(restorer->opener, path);
    if (!save_present(restorer, step, directory, LOSES_NAME))
        return;

    int flags = S_ISDIR(step->now.mode) ? AT_REMOVEDIR : 0;
    int r = negative_errno(unlinkat(directory, name_in_parent(path), flags));
    if (r < 0)
        fail_step(step, r);
}

static struct timespec timespec_of(gint64 nanoseconds) {
    struct timespec time = {
        .tv_sec = nanoseconds / NANOSECONDS_PER_SECOND,
        .tv_nsec = nanoseconds % NANOSECONDS_PER_SECOND,
    };

    /* Even for a time before 1970, the nanoseconds must not be negative. */
    if (time.tv_nsec < 0) {
        time.tv_sec--;
        time.tv_nsec += NANOSECONDS_PER_SECOND;
    }
    return time;
}

static int set_mode_and_time(int directory, const char *name, const State *state) {
    if (!S_ISLNK(state->mode)) {
        int r = negative_errno(fchmodat(directory, name, state->mode & ALLPERMS, AT_SYMLINK_NOFOLLOW));
        if (r < 0)
            return r;
    }

    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(state->modified)};
    return negative_errno(utimensat(directory, name, times, AT_SYMLINK_NOFOLLOW));
}

/* `flags` are added to those of the open. */
static int write_content(const Restorer *restorer, const Change *change, int directory, const char *name, int flags) {
    AUTO_FD int from = changes_open_before(restorer->changes, change);
    if (from < 0)
        return from;

    AUTO_FD int to =
        negative_errno(openat(directory, name, flags | O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
    if (to < 0)
        return to;

    return file_content_copy(from, to);
}

static bool link_to_file_in_transit(const Restorer *restorer, const Change *change, int directory) {
    if (!is_in_transit(restorer, change))
        return false;

    return linkat(restorer->run_folder, blob_name(change->before.blob).text, directory, TEMPORARY_NAME, 0) == 0;
}

static bool link_to_restored_name(const Restorer *restorer, const Change *change, int directory) {
    const char *other = g_hash_table_lookup(restorer->restored_paths, blob_key(change));
    if (!other)
        return false;

    int other_directory = opener_parent(restorer->opener, other);
    return linkat(other_directory, name_in_parent(other), directory, TEMPORARY_NAME, 0) == 0;
}

/* Makes what was at the path before, under TEMPORARY_NAME. */
static int make_temporary(const Restorer *restorer, const Change *change, int directory) {
    if (S_ISLNK(change->before.mode))
        return negative_errno(symlinkat(change->before.link, directory, TEMPORARY_NAME));
    if (!S_ISREG(change->before.mode))
        return negative_errno(mkfifoat(directory, TEMPORARY_NAME, 0600));

    if (link_to_file_in_transit(restorer, change, directory))
        return 0;
    if (link_to_restored_name(restorer, change, directory))
        return 0;

    return write_content(restorer, change, directory, TEMPORARY_NAME, O_CREAT | O_EXCL);
}

static int make_and_rename(const Restorer *restorer, const Change *change, int directory) {
    int r = make_temporary(restorer, change, directory);
    if (r < 0)
        return r;

    r = set_mode_and_time(directory, TEMPORARY_NAME, &change->before);
    if (r < 0)
        return r;

    return negative_errno(renameat(directory, TEMPORARY_NAME, directory, name_in_parent(change->path)));
}

static int restore_by_rename(const Restorer *restorer, const Change *change, int directory) {
    /* An undo that was killed may have left its temporary file. */
    unlinkat(directory, TEMPORARY_NAME, 0);

    int r = make_and_rename(restorer, change, directory);

    /* A rename onto another name of the same file succeeds, and leaves both names. */
    if (r < 0 || change->moved_to)
        unlinkat(directory, TEMPORARY_NAME, 0);
    return r;
}

static int restore_in_place(const Restorer *restorer, const Change *change, int directory) {
    const char *name = name_in_parent(change->path);

    /* The file may be read-only, and has its mode set afterwards anyway. */
    int r = negative_errno(fchmodat(directory, name, 0600, AT_SYMLINK_NOFOLLOW));
    if (r < 0)
        return r;

    r = write_content(restorer, change, directory, name, O_TRUNC);
    if (r < 0)
        return r;

    return set_mode_and_time(directory, name, &change->before);
}

static int restore_directory(const Restorer *restorer, const Step *step, int directory) {
    const Change *change = step->change;
    if (!S_ISDIR(step->now.mode)) {
        int r = negative_errno(mkdirat(directory, name_in_parent(change->path), S_IRWXU));
        if (r < 0)
            return r;
    }

    opener_defer_mode(restorer->opener, change->path, change->before.mode);
    return 0;
}

typedef enum {
    RESTORE_DIRECTORY,
    RESTORE_ATTRIBUTES, /* the file has kept its content */
    RESTORE_IN_PLACE,   /* the file has other names, which get the old content back with it */
    RESTORE_BY_RENAME,
} RestoreMethod;

static bool has_other_names(int directory, const char *name) {
    struct stat st;
    if (fstatat(directory, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return false;

    return st.st_nlink > 1;
}

static RestoreMethod choose_method(const Step *step, int directory) {
    const Change *change = step->change;
    if (S_ISDIR(change->before.mode))
        return RESTORE_DIRECTORY;
    if (!S_ISREG(change->before.mode) || !S_ISREG(step->now.mode))
        return RESTORE_BY_RENAME;
    if (!change->is_saved)
        return RESTORE_ATTRIBUTES;
    if (step->now.identity != change->before.identity)
        return RESTORE_BY_RENAME;

    return has_other_names(directory, name_in_parent(change->path)) ? RESTORE_IN_PLACE : RESTORE_BY_RENAME;
}

/* What each method does to that which is at the path now. */
static const Loss loss_by_method[] = {
    [RESTORE_DIRECTORY] = LOSES_NAME,
    [RESTORE_ATTRIBUTES] = LOSES_NOTHING,
    [RESTORE_IN_PLACE] = LOSES_CONTENT,
    [RESTORE_BY_RENAME] = LOSES_NAME,
};

static int apply_method(const Restorer *restorer, const Step *step, int directory, RestoreMethod method) {
    const Change *change = step->change;
    switch (method) {
    case RESTORE_DIRECTORY:
        return restore_directory(restorer, step, directory);
    case RESTORE_ATTRIBUTES:
        return set_mode_and_time(directory, name_in_parent(change->path), &change->before);
    case RESTORE_IN_PLACE:
        return restore_in_place(restorer, change, directory);
    case RESTORE_BY_RENAME:
        return restore_by_rename(restorer, change, directory);
    }
    g_assert_not_reached();
}

static void put_back(const Restorer *restorer, Step *step) {
    const Change *change = step->change;
    if (!state_exists(&change->before))
        return;

    /* The descriptor is duplicated, since finding the content may take the opener to another directory. */
    AUTO_FD int directory = fcntl(opener_writable_parent(restorer->opener, change->path), F_DUPFD_CLOEXEC, 0);
    if (directory < 0) {
        fail_step(step, -ENOTDIR);
        return;
    }

    RestoreMethod method = choose_method(step, directory);
    if (!save_present(restorer, step, directory, loss_by_method[method]))
        return;

    int r = apply_method(restorer, step, directory, method);
    if (r < 0) {
        fail_step(step, r);
        return;
    }

    if (change->before.blob)
        g_hash_table_insert(restorer->restored_paths, blob_key(change), change->path);
}

/* Once a renamed file is back, its link in the store would only follow later edits. */
static void end_transit(gpointer blob G_GNUC_UNUSED, gpointer value, gpointer data) {
    const Step *step = value;
    const Restorer *restorer = data;
    if (step->action == STEP_RESTORE)
        blob_remove(restorer->run_folder, step->change->before.blob);
}

typedef void (*StepFunc)(const Restorer *restorer, Step *step);

/* This and the next pass over the steps that have been given up. */
static void for_each_parents_first(const Restorer *restorer, const GPtrArray *steps, StepFunc func) {
    for (guint i = 0; i < steps->len; i++) {
        Step *step = g_ptr_array_index(steps, i);
        if (step->action == STEP_RESTORE)
            func(restorer, step);
    }
}

static void for_each_children_first(const Restorer *restorer, const GPtrArray *steps, StepFunc func) {
    for (guint i = steps->len; i > 0; i--) {
        Step *step = g_ptr_array_index(steps, i - 1);
        if (step->action == STEP_RESTORE)
            func(restorer, step);
    }
}

static void note_planned(const Restorer *restorer, Step *step) {
    g_hash_table_insert(restorer->planned, step->change, step);
}

void plan_restore(const Changes *changes, const GPtrArray *steps, Recorder *recorder) {
    g_autoptr(GHashTable) planned = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_transit = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) restored_paths = g_hash_table_new(NULL, NULL);
    Restorer restorer = {
        .changes = changes,
        .opener = changes->opener,
        .run_folder = changes->run->folder,
        .recorder = recorder,
        .planned = planned,
        .in_transit = in_transit,
        .restored_paths = restored_paths,
    };
    for_each_parents_first(&restorer, steps, note_planned);

    /* Every path is recorded before any is touched, since restoring one name of a file shows at its others. */
    for_each_parents_first(&restorer, steps, record_present);

    /* Nothing is removed until each file that is to come back is in the store, or is sure to stay where it is. */
    for_each_parents_first(&restorer, steps, secure_renamed_file);
    for (guint i = 0; i < steps->len; i++)
        keep_holders_of_failed_step(&restorer, g_ptr_array_index(steps, i));

    for_each_children_first(&restorer, steps, remove_present);
    for_each_parents_first(&restorer, steps, put_back);

    g_hash_table_foreach(in_transit, end_transit, &restorer);
    opener_apply_modes(restorer.opener);
}
