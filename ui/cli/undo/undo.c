/* undo: takes back what a run changed. */
#include "base/path.h"
#include "policy/config/identity.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/undo/history.h"
#include "ui/cli/usage.h"
#include "undo/restore.h"

#include <stdio.h>
#include <sys/file.h>

typedef struct {
    gboolean dry_run, force, json;
} UndoOptions;

static const Column columns[] = {
    {.key = "action", .heading = "ACTION"},
    {.key = "name", .heading = "PATH"},
    {.key = "reason", .heading = "REASON", .absent = ""},
    {.key = "path"},
    {.key = "undo"},
    {0},
};

static const char *reason_of(const Step *step) {
    static const char *const reasons[] = {[FATE_CHANGED] = "changed since the run",
                                          [FATE_NOT_SAVED] = "not saved",
                                          [FATE_REPOSITORY] = "the repository was used since the run",
                                          [FATE_HOLDER] = "holds a file that cannot go back to its old name"};
    if (step->fate != FATE_FAILED)
        return reasons[step->fate];
    return step->error == ENOTEMPTY ? "holds files that stay"
           : step->error == ENOTDIR ? "its folder is gone"
           : step->error == EDQUOT  ? "what is there now could not be saved; free some space or raise ASKFIRST_UNDO_MB"
                                    : g_strerror(step->error);
}

/* A table leaves out what a real undo restored, and gives a git directory one line for each fate. */
static void report(const Shelf *shelf, const GArray *steps, const UndoOptions *options, const char *id) {
    g_autoptr(Listing) listing = listing_new(columns, options->json);
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_rows = false;
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        const char *whole = step->change->path;
        bool collapses =
            !options->json && (step->fate == FATE_RESTORE || step->fate == FATE_REPOSITORY) && changes_git_dir(whole);
        g_autofree char *path = g_strndup(whole, collapses ? changes_git_dir(whole) : strlen(whole));
        if (step->fate == FATE_NONE || (step->fate == FATE_RESTORE && !options->json && !options->dry_run) ||
            (collapses && !g_hash_table_add(said, g_strdup_printf("%d%s", step->fate, path))))
            continue;
        GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
        bool removes = !step->change->before.mode && g_str_equal(path, whole);
        field_text(&fields, "action", step->fate != FATE_RESTORE ? "leave" : removes ? "remove" : "restore");
        field_bytes(&fields, "name", history_brief(shelf, path));
        field_text(&fields, "reason", reason_of(step));
        field_bytes(&fields, "path", path);
        field_text(&fields, "undo", id);
        listing_add(listing, g_variant_builder_end(&fields));
        has_rows = true;
    }
    if (has_rows)
        listing_end(listing);
}

/* The last name is not resolved: a symlink that the run made is itself what is undone. */
static GStrv resolve_paths(const Changes *changes, char **typed, GError **error) {
    g_autofree char *here = history_here();
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (; *typed; typed++) {
        g_autofree char *spelled = g_canonicalize_filename(*typed, here);
        g_autofree char *above = g_path_get_dirname(spelled);
        g_autofree char *parent = path_canonical(above, NULL);
        g_autofree char *resolved = g_build_filename(parent, reach_name(spelled), NULL);
        const char *path = g_hash_table_contains(changes->by_path, spelled) ? spelled : resolved;
        bool is_known = false;
        for (guint i = 0; i < changes->all->len && !is_known; i++)
            is_known = path_within(((const Change *)changes->all->pdata[i])->path, path);
        if (!is_known || (changes_git_dir(path) && path[changes_git_dir(path)])) {
            (void)(is_known
                       ? fail(error, "%s is part of a git directory, which is undone only as a whole", *typed)
                       : fail(error, "run %s did not change %s; see askfirst changes", changes->shelf->id, *typed));
            return NULL;
        }
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

static guint count(const GArray *steps, bool restored) {
    guint number = 0;
    for (guint i = 0; i < steps->len; i++)
        number += restored ? g_array_index(steps, Step, i).fate == FATE_RESTORE
                           : g_array_index(steps, Step, i).fate > FATE_RESTORE;
    return number;
}

static bool undo(const Shelf *shelf, char **typed, const UndoOptions *options, GError **error) {
    if (shelf_is_live(shelf, false))
        return fail(error, "run %s is still going; end it first, with askfirst stop %s", shelf->id, shelf->id);
    flock(shelf->directory, LOCK_EX); /* against another undo of it */
    g_autoptr(Changes) changes = changes_load(shelf);
    g_auto(GStrv) paths = resolve_paths(changes, typed, error);
    if (!paths)
        return false;

    g_autoptr(GArray) steps = plan_make(changes, paths, options->force);
    g_autofree char *id = options->dry_run || !count(steps, true) ? NULL : id_new();
    if (id) {
        static Recorder *recorder;
        recorder = recorder_new(id, shelf->agent, shelf->project, shelf->id);
        restore(changes, steps, recorder);
        reach_free(changes->reach); /* That gives the folders their final modes. */
        changes->reach = reach_new();
        recorder_finish(recorder, &(const char *){NULL});
    }
    report(shelf, steps, options, id);
    guint restored = count(steps, true), left = count(steps, false);
    if (id && restored && !options->json)
        printf("Undid %u change%s of run %s. To take that back: askfirst undo %s\n", restored, restored == 1 ? "" : "s",
               shelf->id, id);
    else if (!restored && !left && !options->json)
        printf("Nothing of run %s is left to undo.\n", shelf->id);
    fflush(stdout);
    if (history_warn_incomplete(shelf) && !left)
        return fail(error, "the undo is not complete");
    return !left ||
           fail(error, "%u path%s left as %s now", left, left == 1 ? " is" : "s are", left == 1 ? "it is" : "they are");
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
        "[RUN] [PATH…]",
        "Takes back what a run changed, or only these paths. The default is the latest run that changed this project.",
        options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    bool names_run = operands[0] && id_is_valid(operands[0]);
    g_autoptr(Shelf) shelf = history_find(names_run ? operands[0] : NULL, &error);
    return shelf && undo(shelf, operands + names_run, &given, &error) ? EXIT_SUCCESS : report_failure(error);
}
