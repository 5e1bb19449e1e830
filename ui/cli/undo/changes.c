/* changes: what a run created, changed, renamed and deleted. */
#include "undo/changes.h"

#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/undo/history.h"
#include "ui/cli/usage.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>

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

static const Change *parent_of(const Changes *changes, const Change *change) {
    g_autofree char *parent = g_path_get_dirname(change->path);
    return g_hash_table_lookup(changes->by_path, parent);
}

static bool moved_with_parent(const Changes *changes, const Change *change) {
    const Change *parent = parent_of(changes, change), *from = change->moved_from;
    return from && parent && parent->moved_from && parent->moved_from == parent_of(changes, from) &&
           g_str_equal(reach_name(from->path), reach_name(change->path));
}

/* NULL for what another line says. */
static const char *verb_of(const Changes *changes, const Change *change) {
    if (!change->after.mode)
        return change->differs && !change->moved_to ? "deleted" : NULL;
    if (moved_with_parent(changes, change))
        return state_equal(&change->moved_from->before, &change->after) ? NULL : "changed";
    if (change->moved_from)
        return "renamed";
    return !change->differs ? NULL : change->before.mode ? "changed" : "created";
}

static void add_line(Listing *listing, const Changes *changes, const Change *change, const char *verb) {
    mode_t type = change->after.mode ?: change->before.mode;
    const Change *from = change->moved_from;
    g_autofree char *name = g_strconcat(history_brief(changes->shelf, change->path), S_ISDIR(type) ? "/" : NULL, NULL);
    const char *over = S_ISREG(change->before.mode) && !change->moved_to ? ", over an earlier file" : NULL;
    g_autofree char *origin = from ? g_strconcat("from ", history_brief(changes->shelf, from->path), over, NULL) : NULL;
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "run", changes->shelf->id);
    field_text(&fields, "change", verb);
    field_bytes(&fields, "name", name);
    field_bytes(&fields, "note", change->is_lost || (from && from->is_lost) ? "not saved" : origin);
    field_bytes(&fields, "path", change->path);
    field_bytes(&fields, "from", from ? from->path : NULL);
    field_text(&fields, "type", S_ISDIR(type) ? "directory" : S_ISLNK(type) ? "symlink" : "file");
    listing_add(listing, g_variant_builder_end(&fields));
}

/* A table gives a git directory one line. */
static void list(const Changes *changes, bool json) {
    g_autoptr(Listing) listing = listing_new(columns, json);
    g_autoptr(GHashTable) repositories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = changes->all->pdata[i];
        const char *verb = verb_of(changes, change);
        size_t length = json || change->is_lost ? 0 : changes_git_dir(change->path);
        g_autofree char *root = g_strndup(change->path, length);
        if (!verb || (length && !g_hash_table_add(repositories, g_strdup(root))))
            continue;
        if (length && change->path[length])
            add_line(listing, changes, &(Change){.path = root, .after.mode = S_IFDIR}, "changed");
        else
            add_line(listing, changes, change, verb);
    }
    listing_end(listing);
}

/* The files' text is the run's, so it reaches a terminal only in its visible form. */
static void print_visibly(const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\t\n");
        g_autofree char *piece = g_strndup(text, length);
        g_autofree char *shown = isatty(STDOUT_FILENO) ? words_visible(piece) : g_strdup(piece);
        printf("%s%.1s", shown, text + length);
        text += length + (text[length] != '\0');
    }
}

static bool print_diff(const Changes *changes, const Change *change, GError **error) {
    const Change *old = change->moved_from ?: change;
    bool had = S_ISREG(old->before.mode), has = S_ISREG(change->after.mode);
    int fds[] = {had ? changes_open_before(changes, old) : open("/dev/null", O_RDONLY | O_CLOEXEC),
                 has ? reach_open(reach_parent(changes->reach, change->path, false), reach_name(change->path))
                     : open("/dev/null", O_RDONLY | O_CLOEXEC)};
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    for (int i = 0; i < 2; i++)
        if (fds[i] >= 0)
            g_subprocess_launcher_take_fd(launcher, fds[i], 3 + i);
    g_autofree char *old_name = words_visible(history_brief(changes->shelf, old->path));
    g_autofree char *name = words_visible(history_brief(changes->shelf, change->path));
    if (fds[0] < 0 || fds[1] < 0)
        return printf("%s: %s\n", name, fds[0] < 0 ? "the earlier content was not saved" : "gone since the run") > 0;
    if (had && has && old->before.mode != change->after.mode)
        printf("%s: mode %o -> %o\n", name, old->before.mode & ALLPERMS, change->after.mode & ALLPERMS);

    g_autofree char *before = had ? g_strconcat("--label=a/", old_name, NULL) : g_strdup("--label=/dev/null");
    g_autofree char *after = has ? g_strconcat("--label=b/", name, NULL) : g_strdup("--label=/dev/null");
    g_autoptr(GSubprocess) diff =
        g_subprocess_launcher_spawn(launcher, error, "diff", "-u", before, after, "/dev/fd/3", "/dev/fd/4", NULL);
    g_autoptr(GBytes) output = NULL;
    if (!diff || !g_subprocess_communicate(diff, NULL, NULL, &output, NULL, error))
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(output, NULL) ?: "", g_bytes_get_size(output));
    print_visibly(text);
    return true;
}

static bool print_diffs(const Changes *changes, GError **error) {
    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = changes->all->pdata[i];
        if (verb_of(changes, change) && !changes_git_dir(change->path) &&
            (S_ISREG(change->before.mode) || S_ISREG(change->after.mode)) && !print_diff(changes, change, error))
            return false;
    }
    return true;
}

int command_changes(int argc, char **argv) {
    gboolean json = FALSE, diff = FALSE;
    const GOptionEntry options[] = {
        OPTION_FLAG("diff", &diff, "Show how the files differ now from before the run"), OPTION_JSON(&json), {0}};
    const Usage usage = {"[RUN]", "Lists what a run changed. The default is the latest run that changed this project.",
                         options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands || (diff && json && !fail(&error, "--diff has no JSON form")))
        return report_usage(error);
    g_autoptr(Shelf) shelf = history_find(operands[0], &error);
    if (!shelf)
        return report_failure(error);

    g_autoptr(Changes) changes = changes_load(shelf);
    if (!diff)
        list(changes, json);
    history_warn_incomplete(shelf);
    return !diff || print_diffs(changes, &error) ? EXIT_SUCCESS : report_failure(error);
}
