#include "ui/cli/undo/history.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "protocol/wording/words.h"

#include <string.h>

#define DISK_WAS_FULL "run %s could not save or list its changes, since the disk was full"

char *history_working_directory(void) {
    g_autofree char *directory = getcwd(NULL, 0);
    if (directory)
        return path_canonical(directory, NULL);

    /* Only the shell still knows the path of a deleted directory. */
    const char *remembered = g_getenv("PWD");
    if (remembered && g_path_is_absolute(remembered))
        return path_canonical(remembered, NULL);

    return g_strdup("/");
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

static SavedRun *find_latest(const char *here, const char *project) {
    g_autoptr(GPtrArray) runs = undo_store_list();
    for (guint i = 0; i < runs->len; i++) {
        const SavedRun *run = g_ptr_array_index(runs, i);
        if (!run->undoes && ran_here(run, here, project))
            return g_ptr_array_steal_index(runs, i);
    }
    return NULL;
}

/*
 * A later run whose project is unknown may be the one that is meant, and an earlier one must not be undone in its
 * place. `latest` may be NULL.
 */
static bool check_no_later_run(const SavedRun *latest, GError **error) {
    gint64 since = latest ? latest->started : g_get_real_time() - G_TIME_SPAN_DAY;
    g_autofree char *unlabelled = undo_store_find_unlabelled(since);
    if (!unlabelled)
        return true;
    if (!latest)
        return fail(error, DISK_WAS_FULL, unlabelled);

    return fail(error, DISK_WAS_FULL "; to use the latest run that could, name it: %s", unlabelled, latest->id);
}

SavedRun *history_find(const char *id, GError **error) {
    if (id)
        return saved_run_open(id, error);

    g_autofree char *here = history_working_directory();
    g_autofree char *project = project_find(here, places_home());
    g_autoptr(SavedRun) latest = find_latest(here, project);
    if (!check_no_later_run(latest, error))
        return NULL;

    if (!latest) {
        (void)fail(error, "no run has saved changes in %s; name a run from askfirst log", project ? project : here);
        return NULL;
    }
    return g_steal_pointer(&latest);
}

const char *history_short_path(const SavedRun *run, const char *path) {
    if (!run->project || !path_within(path, run->project))
        return path;
    if (g_str_equal(path, run->project))
        return ".";

    return path + strlen(run->project) + strlen("/");
}

bool history_warn_incomplete(const SavedRun *run) {
    if (!saved_run_is_incomplete(run))
        return false;

    words_say("run %s made further changes that could not be saved or listed, since the disk was full", run->id);
    return true;
}
