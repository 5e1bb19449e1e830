#include "undo/history.h"

#include "base/path.h"
#include "base/places.h"
#include "base/tree.h"
#include "policy/config/identity.h"
#include "undo/journal.h"

#include <fcntl.h>
#include <string.h>

static void past_run_free(gpointer data) {
    PastRun *past = data;
    g_clear_pointer(&past->run, saved_run_free);
    g_free(past->problem);
    g_free(past->id);
    g_free(past);
}

/* For a run whose records do not say when it changed anything. */
static gint64 folder_time(const char *id) {
    g_autofree char *path = undo_store_path(id);
    g_auto(State) folder = state_read(AT_FDCWD, path, NULL);
    g_autofree char *journal_path = g_build_filename(path, "journal", NULL);
    g_auto(State) journal = state_read(AT_FDCWD, journal_path, NULL);
    return MAX(folder.modified, journal.modified) / 1000;
}

static gint64 last_change(const PastRun *past) {
    JournalHeader header;
    if (!journal_read_header(past->run, &header))
        return folder_time(past->id);

    return past->is_live ? header.changed : journal_last_change(past->run, &header);
}

static PastRun *past_run_new(const char *id) {
    PastRun *past = g_new0(PastRun, 1);
    past->id = g_strdup(id);
    past->is_live = undo_store_has_live_run(id);

    g_autoptr(GError) error = NULL;
    past->run = saved_run_open(id, &error);
    if (!past->run) {
        past->problem = g_strdup(error->message);
        past->changed = folder_time(id);
        return past;
    }

    past->changed = last_change(past);
    fd_clear(&past->run->folder);
    return past;
}

static int compare_latest_first(gconstpointer one, gconstpointer other) {
    const PastRun *one_run = *(PastRun *const *)one;
    const PastRun *other_run = *(PastRun *const *)other;
    if (one_run->changed == other_run->changed)
        return 0;

    return one_run->changed > other_run->changed ? -1 : 1;
}

GPtrArray *history_list(void) {
    GPtrArray *runs = g_ptr_array_new_with_free_func(past_run_free);
    g_auto(GStrv) ids = undo_store_list_ids();
    for (char **id = ids; *id; id++)
        g_ptr_array_add(runs, past_run_new(*id));

    g_ptr_array_sort(runs, compare_latest_first);
    return runs;
}

typedef struct {
    int folder;
    guint64 bytes;
} DiskUsage;

static TreeStep add_file_usage(const char *relative G_GNUC_UNUSED, const char *name, unsigned type G_GNUC_UNUSED,
                               void *data) {
    DiskUsage *usage = data;
    struct stat st;
    if (fstatat(usage->folder, name, &st, AT_SYMLINK_NOFOLLOW) == 0)
        usage->bytes += st.st_blocks * S_BLKSIZE;
    return TREE_SKIP;
}

guint64 history_size(const char *id) {
    g_autofree char *path = undo_store_path(id);
    AUTO_FD int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    DiskUsage usage = {.folder = folder};
    tree_walk(folder, ".", false, add_file_usage, &usage);
    return usage.bytes;
}

/* Finding one */

/* Gives the run its project's new path, if that is `here` or above it. */
static void follow_renamed_project(SavedRun *run, const char *here) {
    if (!run->project || !run->project_identity || path_within(here, run->project))
        return;

    g_autofree char *folder = g_strdup(here);
    do {
        g_auto(State) state = state_read(AT_FDCWD, folder, NULL);
        if (state.identity == run->project_identity) {
            g_free(run->project);
            run->project = g_steal_pointer(&folder);
            return;
        }
    } while (path_go_up(folder) && folder[0]);
}

/* Whether the run was one in `project`, which is that of the working directory `here`, or NULL. */
static bool ran_here(const SavedRun *run, const char *here, const char *project) {
    if (!run->project || !project)
        return !run->project && !project;
    if (!path_within(here, run->project))
        return false;

    /*
     * The run may have removed the .git that made its folder the project. Then the project that is found now is a
     * repository further up, or just the working directory.
     */
    return path_within(run->project, project) || g_str_equal(project, here);
}

/* `unknown` gets the latest run that cannot be opened, if that came after the result. */
static const PastRun *find_latest(const GPtrArray *runs, const char *here, const char *project,
                                  const PastRun **unknown) {
    for (guint i = 0; i < runs->len; i++) {
        const PastRun *past = g_ptr_array_index(runs, i);
        if (!past->run && !past->is_live && !*unknown)
            *unknown = past;
        if (!past->run || past->run->is_undo)
            continue;

        follow_renamed_project(past->run, here);
        if (ran_here(past->run, here, project))
            return past;
    }
    return NULL;
}

/* A later run whose project is unknown may be the one that is meant, and an earlier one must not be undone for it. */
static bool find_latest_id(const char *here, char **id, GError **error) {
    g_autofree char *project = project_find(here, places_home());
    g_autoptr(GPtrArray) runs = history_list();
    const PastRun *unknown = NULL;
    const PastRun *latest = find_latest(runs, here, project, &unknown);

    if (unknown && latest)
        return fail(error, "%s; to use the run before it, name that: %s", unknown->problem, latest->id);
    if (unknown && unknown->changed > g_get_real_time() - G_TIME_SPAN_DAY)
        return fail(error, "%s", unknown->problem);
    if (!latest) {
        g_set_error(error, ASKFIRST_ERROR, HISTORY_NOTHING_SAVED,
                    "no run has saved changes in %s; name a run from askfirst store", project ? project : here);
        return false;
    }

    *id = g_strdup(latest->id);
    return true;
}

SavedRun *history_find(const char *id, const char *here, GError **error) {
    g_autofree char *latest = NULL;
    if (!id && !find_latest_id(here, &latest, error))
        return NULL;

    SavedRun *run = saved_run_open(id ? id : latest, error);
    if (run)
        follow_renamed_project(run, here);
    return run;
}

const char *history_short_path(const SavedRun *run, const char *path) {
    if (!run->project || !path_within(path, run->project))
        return path;
    if (g_str_equal(path, run->project))
        return ".";

    return path + strlen(run->project) + strlen("/");
}

/* Checkpoints */

static void checkpoint_clear(gpointer data) {
    Checkpoint *checkpoint = data;
    g_free(checkpoint->command);
    g_free(checkpoint->label);
}

static void add_checkpoint(const Record *record, void *checkpoints) {
    if (record->type != RECORD_CHECKPOINT)
        return;

    Checkpoint copy = record->checkpoint;
    copy.command = g_strdup(copy.command);
    copy.label = g_strdup(copy.label);
    g_array_append_val(checkpoints, copy);
}

GArray *history_checkpoints(const SavedRun *run, GError **error) {
    g_autoptr(GArray) checkpoints = g_array_new(FALSE, FALSE, sizeof(Checkpoint));
    g_array_set_clear_func(checkpoints, checkpoint_clear);
    if (!journal_read(run, add_checkpoint, checkpoints, error))
        return NULL;

    return g_steal_pointer(&checkpoints);
}

char *checkpoint_id(const char *run, guint32 number) {
    return g_strdup_printf("%s_%u", run, number);
}

bool checkpoint_id_parse(const char *text, char **run, guint32 *number) {
    if (id_is_valid(text)) {
        *run = g_strdup(text);
        *number = 0;
        return true;
    }

    const char *separator = strchr(text, '_');
    g_autofree char *id = separator ? g_strndup(text, separator - text) : NULL;
    if (id && !id_is_valid(id))
        return false;

    guint64 parsed;
    if (!g_ascii_string_to_unsigned(separator ? separator + 1 : text, 10, 0, G_MAXINT32, &parsed, NULL))
        return false;

    *run = g_steal_pointer(&id);
    *number = parsed;
    return true;
}
