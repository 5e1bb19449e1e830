/* undo: takes back what a run changed. */
#include "base/disk.h"
#include "base/path.h"
#include "policy/config/identity.h"
#include "policy/rules/git.h"
#include "ui/cli/commands.h"
#include "ui/cli/undo/history.h"
#include "ui/cli/undo/steps.h"
#include "ui/cli/usage.h"
#include "undo/restore.h"

#include <stdio.h>
#include <sys/file.h>

typedef struct {
    gboolean dry_run;
    gboolean force;
    gboolean json;
} UndoOptions;

typedef struct {
    guint restored;
    guint left;
} StepCounts;

/* The last name is not resolved: a symlink that the run made is itself what is undone. */
static char *resolve_path(const Changes *changes, const char *typed, const char *here) {
    /* The run may have put a symlink in place of a directory on the way, so the path as spelled is tried first. */
    g_autofree char *spelled = g_canonicalize_filename(typed, here);
    if (g_hash_table_contains(changes->by_path, spelled))
        return g_steal_pointer(&spelled);

    g_autofree char *spelled_parent = g_path_get_dirname(spelled);
    g_autofree char *parent = path_canonical(spelled_parent, NULL);
    return g_build_filename(parent, name_in_parent(spelled), NULL);
}

static bool has_change_within(const Changes *changes, const char *path) {
    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = g_ptr_array_index(changes->all, i);
        if (path_within(change->path, path))
            return true;
    }
    return false;
}

static bool check_path(const Changes *changes, const char *path, const char *typed, GError **error) {
    if (!has_change_within(changes, path))
        return fail(error, "run %s did not change %s; see askfirst changes", changes->run->id, typed);

    g_autofree char *git_dir = git_dir_containing(path);
    if (git_dir && path_below(path, git_dir))
        return fail(error, "%s is part of a git directory, which is undone only as a whole", typed);

    return true;
}

static GStrv resolve_paths(const Changes *changes, char **typed_paths, GError **error) {
    g_autofree char *here = history_working_directory();
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (char **typed = typed_paths; *typed; typed++) {
        g_autofree char *path = resolve_path(changes, *typed, here);
        if (!check_path(changes, path, *typed, error))
            return NULL;

        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

static StepCounts count_steps(const GPtrArray *steps) {
    StepCounts counts = {0};
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        if (step->action == STEP_RESTORE)
            counts.restored++;
        if (step_is_left(step))
            counts.left++;
    }
    return counts;
}

/* The undo is recorded like a run, so that it can be undone in turn. Returns its ID. */
static char *carry_out(const Changes *changes, const GPtrArray *steps) {
    const SavedRun *run = changes->run;
    char *undo_id = id_new();
    g_autoptr(Recorder) recorder = recorder_new(undo_id, run->agent, run->project, run->id);

    plan_restore(changes, steps, recorder);

    /* The steps already say what could not be saved. */
    const char *first_unsaved;
    recorder_finish(recorder, &first_unsaved);
    return undo_id;
}

static void print_outcome(const SavedRun *run, const GPtrArray *steps, const UndoOptions *options,
                          const char *undo_id) {
    if (options->json) {
        steps_print(run, steps, LIST_AS_JSON, undo_id);
        return;
    }

    steps_print(run, steps, options->dry_run ? LIST_ALL : LIST_LEFT, undo_id);

    StepCounts counts = count_steps(steps);
    if (undo_id && counts.restored > 0)
        printf("Undid %u %s of run %s. To take that back: askfirst undo %s\n", counts.restored,
               counts.restored == 1 ? "change" : "changes", run->id, undo_id);
    if (counts.restored == 0 && counts.left == 0)
        printf("Nothing of run %s is left to undo.\n", run->id);
}

static bool check_complete(const SavedRun *run, const GPtrArray *steps, GError **error) {
    bool is_incomplete = history_warn_incomplete(run);

    guint left = count_steps(steps).left;
    if (left == 1)
        return fail(error, "1 path is left as it is now");
    if (left > 1)
        return fail(error, "%u paths are left as they are now", left);
    if (is_incomplete)
        return fail(error, "the undo is not complete");

    return true;
}

static bool undo_run(const SavedRun *run, char **typed_paths, const UndoOptions *options, GError **error) {
    if (saved_run_is_live(run))
        return fail(error, "run %s is still going; end it first, with askfirst stop %s", run->id, run->id);

    /* A second undo of the same run waits here, so that it plans from what the first has left. */
    flock(run->folder, LOCK_EX);

    g_autoptr(Changes) changes = changes_load(run);
    g_auto(GStrv) paths = resolve_paths(changes, typed_paths, error);
    if (!paths)
        return false;

    g_autoptr(GPtrArray) steps = plan_make(changes, paths, options->force);
    g_autofree char *undo_id = NULL;
    if (!options->dry_run && count_steps(steps).restored > 0)
        undo_id = carry_out(changes, steps);

    /* The listing has to come out before the messages on standard error that refer to it. */
    print_outcome(run, steps, options, undo_id);
    fflush(stdout);

    return check_complete(run, steps, error);
}

int command_undo(int argc, char **argv) {
    UndoOptions given = {0};
    const GOptionEntry options[] = {
        OPTION_FLAG("dry-run", &given.dry_run, "Only list what would be done"),
        OPTION_FLAG("force", &given.force, "Also replace what has changed since the run; that can be undone too"),
        OPTION_JSON(&given.json),
        {0},
    };
    const Usage usage = {
        .operands = "[RUN] [PATH…]",
        .summary = "Takes back what a run changed, or only these paths. The default is the latest run that changed "
                   "this project.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    const char *run_id = NULL;
    char **typed_paths = operands;
    if (operands[0] && id_is_valid(operands[0])) {
        run_id = operands[0];
        typed_paths = operands + 1;
    }

    g_autoptr(SavedRun) run = history_find(run_id, &error);
    if (!run)
        return report_failure(error);
    if (!undo_run(run, typed_paths, &given, &error))
        return report_failure(error);

    return EXIT_SUCCESS;
}
