/* changes: what a run created, changed, renamed, deleted and committed. */
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/undo/choosing.h"
#include "ui/cli/undo/diff.h"
#include "ui/cli/usage.h"

#include <stdio.h>

enum { SHORT_ID_LENGTH = 7 };

typedef struct {
    gboolean json;
    gboolean diff;
    gboolean stat;
    gboolean all;
} Form;

typedef struct {
    const Changes *changes;
    Listing *listing;
    Versions *versions; /* NULL unless lines are counted */
    LineCounts total;
} Table;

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

static const Column stat_columns[] = {
    {.key = "run"},
    {.key = "change", .heading = "CHANGE"},
    {.key = "name", .heading = "PATH"},
    {.key = "lines", .heading = "LINES", .absent = "", .is_table_only = true},
    {.key = "note", .heading = "NOTE", .absent = ""},
    {.key = "path"},
    {.key = "from"},
    {.key = "type"},
    {.key = "added"},
    {.key = "removed"},
    {0},
};

static const char *type_name(mode_t mode) {
    if (S_ISDIR(mode))
        return "directory";
    if (S_ISLNK(mode))
        return "symlink";
    return "file";
}

static mode_t mode_of(const ReviewRow *row) {
    if (!row->change)
        return S_IFDIR;

    return row->change->entry->is ? change_after(row->change)->mode : change_before(row->change)->mode;
}

/* May be NULL. */
static char *note_for(const Changes *changes, const ReviewRow *row) {
    const Change *change = row->change;
    if (!change)
        return g_strdup_printf("%u %s in it", row->count, row->count == 1 ? "change" : "changes");

    const Change *origin = changes_origin(changes, change);
    if (change_is_lost(change) || (origin && change_is_lost(origin)))
        return g_strdup("not saved");
    if (change->entry->has_others_work || (change->entry->is && change->entry->is->has_others_work))
        return g_strdup("someone else changed it too");
    if (!origin || row->kind != CHANGE_RENAMED)
        return state_equivalent(&change->now, change_after(change)) ? NULL : g_strdup("changed again since");

    const File *replaced = change->entry->was;
    bool replaced_a_file = replaced && S_ISREG(replaced->before.mode) && !file_place(replaced);
    return g_strconcat("from ", history_short_path(changes->run, origin->former_path),
                       replaced_a_file ? ", over an earlier file" : "", NULL);
}

static bool add_line_counts(Table *table, const Change *change, GVariantBuilder *fields, GError **error) {
    LineCounts counts;
    if (!diff_count_lines(table->changes, table->versions, change, &counts, error))
        return false;
    if (!counts.are_known)
        return true;

    g_autofree char *lines = g_strdup_printf("+%u -%u", counts.added, counts.removed);
    field_text(fields, "lines", lines);
    g_variant_builder_add(fields, "{sv}", "added", g_variant_new_int64(counts.added));
    g_variant_builder_add(fields, "{sv}", "removed", g_variant_new_int64(counts.removed));

    table->total.added += counts.added;
    table->total.removed += counts.removed;
    return true;
}

static bool add_row(Table *table, const ReviewRow *row, GError **error) {
    const SavedRun *run = table->changes->run;
    const Change *origin =
        row->change && row->kind == CHANGE_RENAMED ? changes_origin(table->changes, row->change) : NULL;
    g_autofree char *name = g_strconcat(history_short_path(run, row->path), S_ISDIR(mode_of(row)) ? "/" : "", NULL);
    g_autofree char *note = note_for(table->changes, row);

    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "run", run->id);
    field_text(&fields, "change", change_kind_name(row->kind));
    field_bytes(&fields, "name", name);
    field_bytes(&fields, "note", note);
    field_bytes(&fields, "path", row->path);
    field_bytes(&fields, "from", origin ? origin->former_path : NULL);
    field_text(&fields, "type", type_name(mode_of(row)));
    if (table->versions && row->change && !add_line_counts(table, row->change, &fields, error))
        return false;

    listing_add(table->listing, g_variant_builder_end(&fields));
    return true;
}

static void add_commit(const Table *table, const Commit *commit) {
    g_autofree char *id = g_strndup(commit->id, SHORT_ID_LENGTH);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "change", "commit");
    field_text(&fields, "name", id);
    field_bytes(&fields, "note", commit->subject);
    listing_add(table->listing, g_variant_builder_end(&fields));
}

/* JSON has a row for each path and for nothing else. */
static bool print_rows(const Changes *changes, const Review *review, const Form *form, GError **error) {
    g_autoptr(Listing) listing = listing_new(form->stat ? stat_columns : columns, form->json);
    g_autoptr(Versions) versions = form->stat ? versions_new(changes) : NULL;
    Table table = {.changes = changes, .listing = listing, .versions = versions};

    for (guint i = 0; i < review->rows->len; i++)
        if (!add_row(&table, &g_array_index(review->rows, ReviewRow, i), error))
            return false;
    for (guint i = 0; i < review->commits->len && !form->json; i++)
        add_commit(&table, &g_array_index(review->commits, Commit, i));
    listing_end(listing);

    guint count = review_count(review);
    if (form->stat && !form->json)
        printf("%u %s; lines: +%u -%u\n", count, count == 1 ? "change" : "changes", table.total.added,
               table.total.removed);
    return true;
}

static void print_heading(FILE *stream, const SavedRun *run, guint32 since) {
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_local(run->started / G_USEC_PER_SEC);
    g_autofree char *time = started ? g_date_time_format(started, "%F %T") : g_strdup("at an unknown time");
    g_autofree char *agent = words_visible(run->agent);
    fprintf(stream, "Run %s of %s, started %s", run->id, agent, time);

    if (saved_run_is_live(run))
        fputs(" and still going", stream);

    g_autofree char *checkpoint = checkpoint_id(run->id, since);
    if (since > 0)
        fprintf(stream, ", since checkpoint %s", checkpoint);
    fputs("\n", stream);
}

static bool show(const SavedRun *run, guint32 since, const Form *form, GError **error) {
    g_autoptr(Changes) changes = changes_load(run, since, error);
    if (!changes)
        return false;

    choosing_warn_incomplete(run);
    g_autoptr(Review) review = review_new(changes, !form->json && !form->all);
    if (form->json)
        return print_rows(changes, review, form, error);

    /* A diff stays one that patch(1) takes. */
    print_heading(form->diff ? stderr : stdout, run, since);
    if (form->diff)
        return diff_print_review(changes, review, error);
    if (review_count(review) > 0)
        return print_rows(changes, review, form, error);

    puts("Nothing differs: the run changed nothing for good, or that was undone.");
    return true;
}

/* The ID that an undo prints is a checkpoint's, and stands here for what that undo changed. */
static int choose(const char *id, const char *since, ChosenCheckpoint *chosen) {
    if (since)
        return choose_checkpoint(since, id, chosen);
    if (id && strchr(id, '_'))
        return choose_checkpoint(id, NULL, chosen);

    g_autoptr(GError) error = NULL;
    chosen->run = choose_run(id, &error);
    return chosen->run ? EXIT_SUCCESS : report_failure(error);
}

int command_changes(int argc, char **argv) {
    Form form = {0};
    g_autofree char *since = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("since", &since, "CHECKPOINT", "Only what it changed after this checkpoint"),
        OPTION_FLAG("stat", &form.stat, "Count the lines that were added and removed"),
        OPTION_FLAG("diff", &form.diff, "Show those lines"),
        OPTION_FLAG("all", &form.all, "List each file in git directories and in folders such as node_modules"),
        OPTION_JSON(&form.json),
        {0},
    };
    const Usage usage = {
        .operands = "[RUN]",
        .summary = "Lists what a run changed. The default is the run that changed this project last.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    if (form.diff && (form.json || form.stat)) {
        (void)fail(&error, form.json ? "--diff has no JSON form" : "--diff and --stat do not go together");
        return report_usage(error);
    }

    g_auto(ChosenCheckpoint) chosen = {0};
    int status = choose(operands[0], since, &chosen);
    if (status != EXIT_SUCCESS)
        return status;

    return show(chosen.run, chosen.number, &form, &error) ? EXIT_SUCCESS : report_failure(error);
}
