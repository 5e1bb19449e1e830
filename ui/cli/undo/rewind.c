/* rewind takes a run back to a checkpoint, and undo takes it back to its start. */
#include "undo/rewind.h"
#include "base/disk.h"
#include "base/path.h"
#include "policy/config/identity.h"
#include "policy/rules/git.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/undo/choosing.h"
#include "ui/cli/undo/steps.h"
#include "ui/cli/usage.h"

#include <signal.h>
#include <stdio.h>

typedef struct {
    gboolean dry_run;
    gboolean force;
    gboolean partial;
    gboolean json;
    bool is_undo;
} Given;

typedef struct {
    guint restored;
    guint left;
} StepCounts;

/* The paths that were named */

static bool has_change_within(const Changes *changes, const char *path) {
    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = g_ptr_array_index(changes->all, i);
        if (path_within(change->path, path) || path_within(change->former_path, path))
            return true;
    }
    return false;
}

/* The last name is not resolved: a symlink that the run made is itself what is undone. */
static char *resolve_path(const Changes *changes, const char *typed, const char *here) {
    /* The run may have put a symlink in place of a directory on the way, so the path as spelled is tried first. */
    g_autofree char *spelled = g_canonicalize_filename(typed, here);
    if (has_change_within(changes, spelled))
        return g_steal_pointer(&spelled);

    g_autofree char *spelled_parent = g_path_get_dirname(spelled);
    g_autofree char *parent = path_canonical(spelled_parent, NULL);
    return g_build_filename(parent, name_in_parent(spelled), NULL);
}

static bool check_path(const Changes *changes, const char *path, const char *typed, GError **error) {
    if (!has_change_within(changes, path) && !replay_knows(changes->replay, path))
        return fail(error, "run %s did not change %s%s; see askfirst changes", changes->run->id, typed,
                    changes->replay->checkpoint > 0 ? " after that checkpoint" : "");

    g_autofree char *git_dir = git_dir_containing(path);
    if (git_dir && path_below(path, git_dir))
        return fail(error, "%s is part of a git directory, which is undone only as a whole", typed);

    return true;
}

static GStrv resolve_paths(const Changes *changes, char **typed_paths, GError **error) {
    g_autofree char *here = choosing_working_directory();
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (char **typed = typed_paths; *typed; typed++) {
        g_autofree char *path = resolve_path(changes, *typed, here);
        if (!check_path(changes, path, *typed, error))
            return NULL;

        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

/* The report */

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

static void print_steps(const Rewind *rewind, const Given *given) {
    StepListing form = given->dry_run ? LIST_ALL : LIST_LEFT;
    if (given->json)
        form = LIST_AS_JSON;
    if (rewind->outcome == REWIND_STOPPED && !given->dry_run)
        form = given->json ? LIST_IN_THE_WAY_AS_JSON : LIST_IN_THE_WAY;

    steps_print(rewind->run, rewind->steps, form, rewind->way_back);
}

static void print_commits(const Rewind *rewind, FILE *stream) {
    const char *verb = rewind->outcome == REWIND_DONE ? "Dropped" : "Would drop";
    for (guint i = 0; i < rewind->commits->len; i++) {
        const Commit *commit = &g_array_index(rewind->commits, Commit, i);
        g_autofree char *subject = words_visible(commit->subject);
        fprintf(stream, "%s commit %.7s%s: %s\n", verb, commit->id, commit->is_later ? ", which is not the run's" : "",
                subject);
    }
}

static void print_summary(const Rewind *rewind, const Given *given) {
    const char *id = rewind->run->id;
    g_autofree char *checkpoint = checkpoint_id(id, rewind->checkpoint);
    StepCounts counts = count_steps(rewind->steps);
    const char *noun = counts.restored == 1 ? "change" : "changes";

    if (counts.restored == 0 && counts.left == 0 && given->is_undo)
        printf("Nothing of run %s is left to undo.\n", id);
    else if (counts.restored == 0 && counts.left == 0)
        printf("Nothing differs from checkpoint %s.\n", checkpoint);
    if (rewind->outcome != REWIND_DONE || counts.restored == 0)
        return;

    if (given->is_undo)
        printf("Undid %u %s of run %s.", counts.restored, noun, id);
    else
        printf("Rewound %u %s, to checkpoint %s.", counts.restored, noun, checkpoint);
    if (rewind->way_back)
        printf(" To take that back: askfirst %s %s", given->is_undo ? "undo" : "rewind", rewind->way_back);
    putchar('\n');
}

static bool check_complete(const Rewind *rewind, GError **error) {
    if (rewind->outcome == REWIND_STOPPED)
        return fail(error, "someone else's work is in the way, so nothing was changed; --partial takes back the rest, "
                           "and --force that work too");

    if (rewind->unsaved > 0)
        words_say("not all that was replaced could be saved, so this cannot be taken back in full");
    bool is_incomplete = choosing_warn_incomplete(rewind->run);

    guint left = count_steps(rewind->steps).left;
    if (left == 1)
        return fail(error, "1 path is left as it is now");
    if (left > 1)
        return fail(error, "%u paths are left as they are now", left);
    if (is_incomplete)
        return fail(error, "the undo is not complete");

    return true;
}

/* The commands */

static bool go_back(const ChosenCheckpoint *chosen, char **typed_paths, const Given *given, GError **error) {
    /* A rewind that Ctrl-Z had suspended would keep a live run stopped, and `askfirst stop` waiting. */
    if (saved_run_is_live(chosen->run))
        signal(SIGTSTP, SIG_IGN);

    g_autoptr(Rewind) rewind = rewind_begin(chosen->run, chosen->number, error);
    if (!rewind)
        return false;

    g_auto(GStrv) paths = resolve_paths(rewind->changes, typed_paths, error);
    if (!paths)
        return false;

    RewindOptions options = {.force = given->force, .partial = given->partial, .dry_run = given->dry_run};
    if (!rewind_apply(rewind, paths, options, error))
        return false;

    print_steps(rewind, given);
    print_commits(rewind, given->json ? stderr : stdout);
    if (!given->json)
        print_summary(rewind, given);

    /* The listing has to come out before the messages on standard error that refer to it. */
    fflush(stdout);
    return check_complete(rewind, error);
}

static GStrv parse(const char *operands, const char *summary, int argc, char **argv, Given *given, GError **error) {
    const GOptionEntry options[] = {
        OPTION_FLAG("dry-run", &given->dry_run, "Only list what would be done"),
        OPTION_FLAG("partial", &given->partial, "Where someone else's work is in the way, take back the rest"),
        OPTION_FLAG("force", &given->force, "Replace someone else's work too; that can be taken back"),
        OPTION_JSON(&given->json),
        {0},
    };
    g_auto(GStrv) parsed = usage_parse(&(Usage){operands, summary, options}, argc, argv, error);

    /* A script's unset variable would otherwise name the working directory. The first operand may be a checkpoint. */
    for (guint i = 0; parsed && parsed[i]; i++) {
        bool may_be_path = given->is_undo || i > 0;
        if (may_be_path && !parsed[i][0]) {
            (void)fail(error, "a path cannot be empty");
            return NULL;
        }
    }
    return g_steal_pointer(&parsed);
}

/* The first operand is the checkpoint, and the rest are paths. */
static int go_back_to_checkpoint(char **operands, const Given *given) {
    g_auto(ChosenCheckpoint) chosen = {0};
    int status = choose_checkpoint(operands[0], NULL, &chosen);
    if (status != EXIT_SUCCESS)
        return status;

    g_autoptr(GError) error = NULL;
    return go_back(&chosen, operands + 1, given, &error) ? EXIT_SUCCESS : report_failure(error);
}

int command_rewind(int argc, char **argv) {
    const char *summary = "Takes back what a run changed after a checkpoint, or only these paths. A live run stands "
                          "still meanwhile, and then goes on.";
    Given given = {0};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = parse("CHECKPOINT [PATH…]", summary, argc, argv, &given, &error);
    if (!operands)
        return report_usage(error);

    return go_back_to_checkpoint(operands, &given);
}

/* That is the form of the ID with which an undo is taken back. */
static bool names_checkpoint(const char *operand) {
    g_autofree char *run = NULL;
    guint32 number;
    return operand && !id_is_valid(operand) && checkpoint_id_parse(operand, &run, &number) && run;
}

static bool undo_run(char **operands, const Given *given, GError **error) {
    bool names_run = operands[0] && id_is_valid(operands[0]);
    g_auto(ChosenCheckpoint) start = {.run = choose_run(names_run ? operands[0] : NULL, error)};
    if (!start.run)
        return false;

    const char *id = start.run->id;
    if (saved_run_is_live(start.run))
        return fail(error, "run %s is still going; end it first, with askfirst stop %s, or use askfirst rewind", id,
                    id);

    return go_back(&start, names_run ? operands + 1 : operands, given, error);
}

int command_undo(int argc, char **argv) {
    const char *summary =
        "Takes back what a run changed, or only these paths. The default is the run that changed this "
        "project last.";
    Given given = {.is_undo = true};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = parse("[RUN] [PATH…]", summary, argc, argv, &given, &error);
    if (!operands)
        return report_usage(error);

    if (names_checkpoint(operands[0]))
        return go_back_to_checkpoint(operands, &given);
    return undo_run(operands, &given, &error) ? EXIT_SUCCESS : report_failure(error);
}
