/* changes: what a run created, changed, renamed and deleted. */
#include "policy/rules/git.h"
#include "protocol/protocol.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/undo/diff.h"
#include "ui/cli/undo/history.h"
#include "ui/cli/usage.h"
#include "undo/change_kind.h"

static const Column columns[] = {
    {.key = "run"},
    {.key = "change", .heading = "CHANGE"},
    {.key = "name", .heading = "PATH"},
    {.key = "note", .heading = "NOTE", .absent = ""},
    {.key = "path"},
    {.key = "from"},
    {.key = "type"},
    {0},
};

static const char *type_name(mode_t mode) {
    if (S_ISDIR(mode))
        return "directory";
    if (S_ISLNK(mode))
        return "symlink";
    return "file";
}

/* May be NULL. */
static char *note_for(const SavedRun *run, const Change *change) {
    const Change *origin = change->moved_from;
    if (change->is_lost)
        return g_strdup("not saved");
    if (!origin)
        return NULL;
    if (origin->is_lost)
        return g_strdup("not saved");

    bool replaced_a_file = S_ISREG(change->before.mode) && !change->moved_to;
    return g_strconcat("from ", history_short_path(run, origin->path), replaced_a_file ? ", over an earlier file" : "",
                       NULL);
}

static void add_row(Listing *listing, const SavedRun *run, const Change *change, ChangeKind kind) {
    mode_t mode = state_exists(&change->after) ? change->after.mode : change->before.mode;
    g_autofree char *name = g_strconcat(history_short_path(run, change->path), S_ISDIR(mode) ? "/" : "", NULL);
    g_autofree char *note = note_for(run, change);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "run", run->id);
    field_text(&fields, "change", change_kind_name(kind));
    field_bytes(&fields, "name", name);
    field_bytes(&fields, "note", note);
    field_bytes(&fields, "path", change->path);
    field_bytes(&fields, "from", change->moved_from ? change->moved_from->path : NULL);
    field_text(&fields, "type", type_name(mode));
    listing_add(listing, g_variant_builder_end(&fields));
}

/*
 * A table gives a whole git directory one row, but names each file in it that was not saved. `listed_git_dirs` is the
 * set of those that have their row.
 */
static void add_table_row(Listing *listing, const SavedRun *run, const Change *change, ChangeKind kind,
                          GHashTable *listed_git_dirs) {
    g_autofree char *git_dir = git_dir_containing(change->path);
    if (!git_dir || change->is_lost) {
        add_row(listing, run, change, kind);
        return;
    }

    if (g_hash_table_contains(listed_git_dirs, git_dir))
        return;
    g_hash_table_add(listed_git_dirs, g_strdup(git_dir));

    if (g_str_equal(change->path, git_dir)) {
        add_row(listing, run, change, kind);
        return;
    }

    const Change whole = {.path = git_dir, .after.mode = S_IFDIR};
    add_row(listing, run, &whole, CHANGE_CHANGED);
}

static void list_changes(const Changes *changes, bool json) {
    g_autoptr(Listing) listing = listing_new(columns, json);
    g_autoptr(GHashTable) listed_git_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = g_ptr_array_index(changes->all, i);
        ChangeKind kind = change_kind(changes, change);
        if (kind == CHANGE_NONE)
            continue;

        if (json)
            add_row(listing, changes->run, change, kind);
        else
            add_table_row(listing, changes->run, change, kind, listed_git_dirs);
    }
    listing_end(listing);
}

int command_changes(int argc, char **argv) {
    gboolean json = FALSE;
    gboolean diff = FALSE;
    const GOptionEntry options[] = {
        OPTION_FLAG("diff", &diff, "Show how the files differ now from before the run"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = "[RUN]",
        .summary = "Lists what a run changed. The default is the latest run that changed this project.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    if (diff && json) {
        (void)fail(&error, "--diff has no JSON form");
        return report_usage(error);
    }

    g_autoptr(SavedRun) run = history_find(operands[0], &error);
    if (!run)
        return report_failure(error);

    g_autoptr(Changes) changes = changes_load(run);
    if (!diff) {
        list_changes(changes, json);
        history_warn_incomplete(run);
        return EXIT_SUCCESS;
    }

    history_warn_incomplete(run);
    if (!diff_print_changes(changes, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
