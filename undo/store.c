#include "undo/store.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/config/identity.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>

/* The label says whose folder this is: the format's version, the agent, the project and the start. */
#define LABEL "run"
#define LABEL_TYPE "(usayxs)"
#define LABEL_FORMAT "(us^ayxs)"

/* A run holds a lock on this file while it is live. The kernel drops it however the broker ends. */
#define LIVE_LOCK "live"
#define FORMAT_1_LIVE_LOCK "before"

#define RESERVE "reserve"

enum { FORMAT_VERSION = 2, MAX_LABEL_SIZE = 65536, RESERVE_SIZE = 1 << 20, ROOM_FOR_RESERVE = 2 * RESERVE_SIZE };

char *undo_store_path(const char *name) {
    g_autofree char *state = places_state_dir();
    return g_build_filename(state, "undo", name, NULL);
}

/*
 * Here and in the next function, the mode is set again after a thing is made, since a thread of the broker has the
 * umask of whichever process it served last.
 */
int undo_store_open_folder(const char *name) {
    g_autofree char *path = undo_store_path(name);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        return folder;

    if (g_mkdir_with_parents(path, 0700) < 0)
        return negative_errno(-1);
    if (chmod(path, 0700) < 0)
        return negative_errno(-1);

    return negative_errno(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

int undo_store_create_file(int folder, const char *name) {
    AUTO_FD int file = openat(folder, name, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0)
        return negative_errno(-1);
    if (fchmod(file, 0600) < 0)
        return negative_errno(-1);

    return fd_steal(&file);
}

/* The reserve is taken only where as much again stays free. */
static void take_reserve(int store) {
    if (faccessat(store, RESERVE, F_OK, 0) == 0)
        return;

    struct statvfs disk;
    if (fstatvfs(store, &disk) < 0 || disk.f_bavail * disk.f_frsize < ROOM_FOR_RESERVE)
        return;

    AUTO_FD int reserve = undo_store_create_file(store, RESERVE);
    if (reserve >= 0)
        fallocate(reserve, FALLOC_FL_KEEP_SIZE, 0, RESERVE_SIZE);
}

bool undo_store_release_reserve(void) {
    g_autofree char *path = undo_store_path(RESERVE);
    return unlink(path) == 0;
}

GStrv undo_store_list_ids(void) {
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    g_autofree char *store = undo_store_path(NULL);
    g_autoptr(GDir) entries = g_dir_open(store, 0, NULL);
    if (!entries)
        return g_strv_builder_end(ids);

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries))
        if (id_is_valid(name))
            g_strv_builder_add(ids, name);
    return g_strv_builder_end(ids);
}

bool undo_store_remove(const char *id) {
    g_autofree char *path = undo_store_path(id);
    return tree_remove(AT_FDCWD, path);
}

SavedRun *saved_run_new(const char *id, const char *agent, const char *project) {
    SavedRun *run = g_new0(SavedRun, 1);
    run->id = g_strdup(id);
    run->agent = g_strdup(agent);
    run->project = g_strdup(project);
    run->started = g_get_real_time();
    run->version = FORMAT_VERSION;
    run->folder = -1;
    return run;
}

void saved_run_free(SavedRun *run) {
    fd_clear(&run->folder);
    g_free(run->id);
    g_free(run->agent);
    g_free(run->project);
    g_free(run);
}

int saved_run_create(SavedRun *run) {
    AUTO_FD int store = undo_store_open_folder(NULL);
    if (store < 0)
        return store;
    take_reserve(store);

    if (run->project) {
        g_auto(State) project = state_read(store, run->project, NULL);
        run->project_identity = project.identity;
    }

    fd_clear(&run->folder);
    run->folder = undo_store_open_folder(run->id);
    if (run->folder < 0)
        return run->folder;

    AUTO_FD int lock = undo_store_create_file(run->folder, LIVE_LOCK);
    if (lock < 0)
        return lock;
    if (flock(lock, LOCK_EX) < 0)
        return negative_errno(-1);

    return fd_steal(&lock);
}

/* The label's last field is the project's identity. In format 1 it was the run that this one undid. */
int saved_run_write_label(const SavedRun *run) {
    AUTO_FD int file = undo_store_create_file(run->folder, LABEL);
    if (file < 0)
        return file;

    const char *project = run->project ? run->project : "";
    g_autofree char *identity = g_strdup_printf("%" G_GUINT64_FORMAT, run->project_identity);
    g_autoptr(GVariant) label =
        g_variant_ref_sink(g_variant_new(LABEL_FORMAT, FORMAT_VERSION, run->agent, project, run->started, identity));
    g_autofree char *text = g_variant_print(label, FALSE);
    return negative_errno(dprintf(file, "%s\n", text));
}

int saved_run_sync_label(const SavedRun *run) {
    AUTO_FD int label = openat(run->folder, LABEL, O_RDONLY | O_CLOEXEC);
    if (label < 0 || fsync(label) < 0)
        return negative_errno(-1);

    AUTO_FD int store = undo_store_open_folder(NULL);
    return store < 0 ? store : negative_errno(fsync(store));
}

static bool parse_label(SavedRun *run, const char *text) {
    if (!g_str_has_suffix(text, "\n") || !g_utf8_validate(text, -1, NULL))
        return false;

    g_autoptr(GVariant) label = g_variant_parse(G_VARIANT_TYPE(LABEL_TYPE), text, NULL, NULL, NULL);
    if (!label)
        return false;

    g_autofree char *last = NULL;
    g_variant_get(label, LABEL_FORMAT, &run->version, &run->agent, &run->project, &run->started, &last);
    if (!run->project[0])
        g_clear_pointer(&run->project, g_free);

    if (run->version == 1) {
        run->is_undo = last[0] != '\0';
        return true;
    }

    run->project_identity = g_ascii_strtoull(last, NULL, 10);
    return run->version == FORMAT_VERSION;
}

static bool fail_unknown_run(const char *id, GError **error) {
    return fail(error,
                "run '%s' has no saved changes: it made none, they are older than %d days, or that is no run's ID", id,
                UNDO_KEPT_DAYS);
}

/* Fills in a run of which only the ID is known. */
static bool load(SavedRun *run, GError **error) {
    if (!id_is_valid(run->id))
        return fail_unknown_run(run->id, error);

    g_autofree char *path = undo_store_path(run->id);
    run->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run->folder < 0 && errno == ENOENT)
        return fail_unknown_run(run->id, error);
    if (run->folder < 0)
        return fail_errno(error, "cannot open %s", path);

    g_autoptr(GBytes) label = tree_read_file(run->folder, LABEL, 0, MAX_LABEL_SIZE);
    if (!label && errno != ENOENT)
        return fail_errno(error, "cannot read %s/" LABEL, path);
    if (!label || g_bytes_get_size(label) == 0)
        return fail(error, "run %s has no record of its changes: the disk was full, or %s is damaged", run->id, path);
    if (!parse_label(run, g_bytes_get_data(label, NULL)))
        return fail(error, "%s is damaged, or was written by a newer askfirst", path);

    return true;
}

SavedRun *saved_run_open(const char *id, GError **error) {
    g_autoptr(SavedRun) run = saved_run_new(id, NULL, NULL);
    if (!load(run, error))
        return NULL;

    return g_steal_pointer(&run);
}

/* Takes the lock of a live run and drops it again. */
static int try_live_lock(int folder, int operation) {
    AUTO_FD int lock = openat(folder, LIVE_LOCK, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        lock = openat(folder, FORMAT_1_LIVE_LOCK, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return negative_errno(-1);

    return negative_errno(flock(lock, operation));
}

bool saved_run_is_live(const SavedRun *run) {
    return try_live_lock(run->folder, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
}

bool undo_store_has_live_run(const char *id) {
    g_autofree char *path = undo_store_path(id);
    AUTO_FD int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && try_live_lock(folder, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
}

void saved_run_wait_for_end(const SavedRun *run) {
    try_live_lock(run->folder, LOCK_SH);
}

void saved_run_lock(const SavedRun *run) {
    flock(run->folder, LOCK_EX);
}

bool saved_run_fail_damaged(const SavedRun *run, const char *part, GError **error) {
    g_autofree char *path = undo_store_path(run->id);
    return fail(error, "the undo data of run %s is damaged, so nothing was changed: %s; what is left of it is in %s",
                run->id, part, path);
}
