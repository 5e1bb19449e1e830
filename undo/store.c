#include "undo/store.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/config/identity.h"
#include "undo/record.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

/* The label says whose folder this is: the format's version, the agent, the project, the start, and what it undoes. */
#define LABEL "run"
#define LABEL_TYPE "(usayxs)"
#define LABEL_FORMAT "(us^ayxs)"

enum { FORMAT_VERSION = 1, MAX_LABEL_SIZE = 65536 };

/* This bit in the journal's mode says that records are missing. Setting it needs no room on the disk. */
#define INCOMPLETE_BIT S_ISVTX

/* With a NULL `id`, the store itself. */
static char *store_path(const char *id) {
    g_autofree char *state = places_state_dir();
    return g_build_filename(state, "undo", id, NULL);
}

SavedRun *saved_run_new(const char *id, const char *agent, const char *project, const char *undoes) {
    SavedRun *run = g_new0(SavedRun, 1);
    run->id = g_strdup(id);
    run->agent = g_strdup(agent);
    run->project = g_strdup(project);
    run->undoes = g_strdup(undoes);
    run->started = g_get_real_time();
    run->folder = -1;
    return run;
}

void saved_run_free(SavedRun *run) {
    fd_clear(&run->folder);
    g_free(run->id);
    g_free(run->agent);
    g_free(run->project);
    g_free(run->undoes);
    g_free(run);
}

static char *format_label(const SavedRun *run) {
    const char *project = run->project ? run->project : "";
    const char *undoes = run->undoes ? run->undoes : "";

    g_autoptr(GVariant) label =
        g_variant_ref_sink(g_variant_new(LABEL_FORMAT, FORMAT_VERSION, run->agent, project, run->started, undoes));
    return g_variant_print(label, FALSE);
}

static bool parse_label(SavedRun *run, const char *text) {
    g_autoptr(GVariant) label = g_variant_parse(G_VARIANT_TYPE(LABEL_TYPE), text, NULL, NULL, NULL);
    if (!label)
        return false;

    guint32 version;
    g_variant_get(label, LABEL_FORMAT, &version, &run->agent, &run->project, &run->started, &run->undoes);
    if (version != FORMAT_VERSION)
        return false;

    if (!run->project[0])
        g_clear_pointer(&run->project, g_free);
    if (!run->undoes[0])
        g_clear_pointer(&run->undoes, g_free);
    return true;
}

/*
 * Here and in the next two functions, the mode is set again after a thing is made, since a thread of the broker has the
 * umask of whichever process it served last.
 */
static int create_folder(const char *id) {
    g_autofree char *path = store_path(id);
    if (g_mkdir_with_parents(path, 0700) < 0)
        return negative_errno(-1);
    if (chmod(path, 0700) < 0)
        return negative_errno(-1);

    return negative_errno(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static int create_journal(int folder) {
    AUTO_FD int journal = openat(folder, UNDO_JOURNAL, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (journal < 0)
        return negative_errno(-1);
    if (fchmod(journal, 0600) < 0)
        return negative_errno(-1);

    /* The lock shows that the run is live. The kernel drops it however the broker ends. */
    if (flock(journal, LOCK_EX) < 0)
        return negative_errno(-1);

    return fd_steal(&journal);
}

static int create_label(const SavedRun *run) {
    AUTO_FD int file = openat(run->folder, LABEL, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return negative_errno(-1);
    if (fchmod(file, 0600) < 0)
        return negative_errno(-1);

    g_autofree char *text = format_label(run);
    return negative_errno(dprintf(file, "%s\n", text));
}

int saved_run_create(SavedRun *run) {
    int folder = create_folder(run->id);
    if (folder < 0)
        return folder;
    run->folder = folder;

    /* The journal comes before the label, so that nobody can open the run before it counts as live. */
    AUTO_FD int journal = create_journal(folder);
    if (journal < 0)
        return journal;

    int r = create_label(run);
    if (r < 0)
        return r;

    return fd_steal(&journal);
}

/* Records that followed half of one would be misread, so the journal is closed if the half cannot be cut off. */
static void drop_partial_record(int *journal, off_t written) {
    off_t size = lseek(*journal, 0, SEEK_END);
    if (ftruncate(*journal, size - written) < 0)
        fd_clear(journal);
}

int saved_run_append(int *journal, const char *path, const State *state) {
    g_autoptr(GString) record = g_string_new("");
    record_format(record, path, state);

    int written = negative_errno(write(*journal, record->str, record->len));
    if (written == (int)record->len)
        return 0;

    fchmod(*journal, 0600 | INCOMPLETE_BIT);
    if (written < 0)
        return written;

    drop_partial_record(journal, written);
    return -ENOSPC;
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

    g_autofree char *path = store_path(run->id);
    run->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run->folder < 0)
        return fail_unknown_run(run->id, error);

    g_autoptr(GBytes) label = tree_read_file(run->folder, LABEL, 0, MAX_LABEL_SIZE);
    if (!label)
        return fail_unknown_run(run->id, error);
    if (g_bytes_get_size(label) == 0)
        return fail(error, "run %s could not save or list its changes, since the disk was full", run->id);
    if (!parse_label(run, g_bytes_get_data(label, NULL)))
        return fail(error, "%s is damaged, or was written by a newer askfirst", path);

    return true;
}

SavedRun *saved_run_open(const char *id, GError **error) {
    g_autoptr(SavedRun) run = saved_run_new(id, NULL, NULL, NULL);
    if (!load(run, error))
        return NULL;

    return g_steal_pointer(&run);
}

void saved_run_remove(const SavedRun *run) {
    /* The journal goes first, so that what a crash leaves of the folder does not pass for a whole run. */
    unlinkat(run->folder, UNDO_JOURNAL, 0);

    g_autofree char *path = store_path(run->id);
    tree_remove(AT_FDCWD, path);
}

/* Takes the journal's lock and drops it again. Returns 0 or a negative errno. */
static int try_journal_lock(const SavedRun *run, int operation) {
    AUTO_FD int journal = openat(run->folder, UNDO_JOURNAL, O_RDONLY | O_CLOEXEC);
    if (journal < 0)
        return negative_errno(-1);

    return negative_errno(flock(journal, operation));
}

bool saved_run_is_live(const SavedRun *run) {
    return try_journal_lock(run, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
}

void saved_run_wait_for_end(const SavedRun *run) {
    try_journal_lock(run, LOCK_SH);
}

bool saved_run_is_incomplete(const SavedRun *run) {
    struct stat st;
    if (fstatat(run->folder, UNDO_JOURNAL, &st, 0) < 0)
        return true;

    return (st.st_mode & INCOMPLETE_BIT) != 0;
}

/* The names in the store, whether or not they are those of runs. */
static GStrv list_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *store = store_path(NULL);
    g_autoptr(GDir) entries = g_dir_open(store, 0, NULL);
    if (!entries)
        return g_strv_builder_end(names);

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries))
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static int compare_latest_first(gconstpointer one, gconstpointer other) {
    const SavedRun *one_run = *(SavedRun *const *)one;
    const SavedRun *other_run = *(SavedRun *const *)other;
    if (one_run->started == other_run->started)
        return 0;

    return one_run->started > other_run->started ? -1 : 1;
}

GPtrArray *undo_store_list(void) {
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)saved_run_free);
    g_auto(GStrv) ids = list_names();
    for (char **id = ids; *id; id++) {
        SavedRun *run = saved_run_open(*id, NULL);
        if (run)
            g_ptr_array_add(runs, run);
    }

    g_ptr_array_sort(runs, compare_latest_first);
    return runs;
}

static bool has_empty_label(const char *id, gint64 since) {
    g_autofree char *folder = store_path(id);
    g_autofree char *path = g_build_filename(folder, LABEL, NULL);
    struct stat st;
    if (stat(path, &st) < 0)
        return false;

    gint64 made = st.st_mtim.tv_sec * G_USEC_PER_SEC + st.st_mtim.tv_nsec / 1000;
    return st.st_size == 0 && made > since;
}

char *undo_store_find_unlabelled(gint64 since) {
    g_auto(GStrv) ids = list_names();
    for (char **id = ids; *id; id++)
        if (has_empty_label(*id, since))
            return g_strdup(*id);
    return NULL;
}
