/* checkpoints lists a run's checkpoints, and checkpoint makes one. */
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/own_broker.h"
#include "ui/cli/undo/choosing.h"
#include "ui/cli/usage.h"
#include "undo/live.h"

#include <stdio.h>

enum { SHOWN_CHARACTERS = 100 };

static const Column columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "run"},
    {.key = "time", .heading = "TIME", .is_time = true},
    {.key = "note", .heading = "NOTE", .is_table_only = true},
    {.key = "command"},
    {.key = "label"},
    {0},
};

static char *note_for(const Checkpoint *checkpoint) {
    if (checkpoint->label)
        return g_strdup(checkpoint->label);
    if (!checkpoint->command)
        return g_strdup(checkpoint->number == 0 ? "the start" : "on request");

    g_autofree char *command = words_quoted(checkpoint->command, SHOWN_CHARACTERS);
    return g_strconcat(checkpoint->number == 0 ? "the start, before: " : "before: ", command, NULL);
}

static void add_row(Listing *listing, const SavedRun *run, const Checkpoint *checkpoint) {
    g_autofree char *id = checkpoint_id(run->id, checkpoint->number);
    g_autofree char *note = note_for(checkpoint);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "id", id);
    field_text(&fields, "run", run->id);
    field_number(&fields, "time", checkpoint->time);
    field_bytes(&fields, "note", note);
    field_bytes(&fields, "command", checkpoint->command);
    field_bytes(&fields, "label", checkpoint->label);
    listing_add(listing, g_variant_builder_end(&fields));
}

int command_checkpoints(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {OPTION_JSON(&json), {0}};
    const Usage usage = {
        .operands = "[RUN]",
        .summary = "Lists the moments that a run can be rewound to, the oldest first. The default is this project's "
                   "live run, or else the one that changed it last.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(SavedRun) run = choose_current_run(operands[0], &error);
    if (g_error_matches(error, ASKFIRST_ERROR, HISTORY_NOTHING_SAVED)) {
        words_say("there are no checkpoints: %s", error->message);
        return EXIT_SUCCESS;
    }

    g_autoptr(GArray) checkpoints = run ? history_checkpoints(run, &error) : NULL;
    if (!checkpoints)
        return report_failure(error);

    g_autoptr(Listing) listing = listing_new(columns, json);
    for (guint i = 0; i < checkpoints->len; i++)
        add_row(listing, run, &g_array_index(checkpoints, Checkpoint, i));
    listing_end(listing);
    return EXIT_SUCCESS;
}

/* Making one. Each of these returns the new checkpoint as an aa{sv}, or NULL. */

typedef GVariant *CheckpointMaker(const char *run, const char *label, GError **error);

static bool find_live_run(char **id, GError **error) {
    g_autofree char *here = choosing_working_directory();
    g_auto(GStrv) live = live_runs_here(here);
    if (!live[0])
        return fail(error, "no run is live in this project, and a checkpoint is a moment in a run; see askfirst ps");

    g_autofree char *all = g_strjoinv(", ", live);
    if (live[1])
        return fail(error, "several runs are live in this project; name one of them: %s", all);

    *id = g_strdup(live[0]);
    return true;
}

static GVariant *make_from_outside(const char *run, const char *label, GError **error) {
    g_autofree char *run_id = g_strdup(run);
    if (!run_id && !find_live_run(&run_id, error))
        return NULL;

    guint32 number;
    if (!live_checkpoint(run_id, label, &number, error))
        return NULL;

    g_autofree char *id = checkpoint_id(run_id, number);
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "id", id);
    field_text(&fields, "run", run_id);
    field_bytes(&fields, "label", label && label[0] ? label : NULL);

    GVariant *record = g_variant_builder_end(&fields);
    return g_variant_ref_sink(g_variant_new_array(NULL, &record, 1));
}

static GVariant *make_from_inside(const char *run, const char *label, GError **error) {
    if (run) {
        (void)fail(error, "a run can make only its own checkpoints; leave out '%s'", run);
        return NULL;
    }

    return own_broker_call("checkpoint", (const char *[]){label ? label : "", NULL}, error);
}

static int make_checkpoint(int argc, char **argv, CheckpointMaker *make) {
    static const Column made_columns[] = {{.key = "id"}, {.key = "run"}, {.key = "label"}, {0}};

    gboolean json = FALSE;
    g_autofree char *label = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("label", &label, "TEXT", "What to call it in the list"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = "[RUN]",
        .summary =
            "Marks this moment in a live run, and prints the ID to rewind to. The default is this project's live "
            "run. It works inside a run too.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands || !live_check_label(label, &error))
        return report_usage(error);

    g_autoptr(GVariant) records = make(operands[0], label, &error);
    if (!records)
        return report_failure(error);

    g_autoptr(GVariant) record = g_variant_get_child_value(records, 0);
    if (json)
        listing_print(made_columns, true, records);
    else
        puts(field_get(record, "id"));
    return EXIT_SUCCESS;
}

int command_checkpoint(int argc, char **argv) {
    return make_checkpoint(argc, argv, make_from_outside);
}

int command_checkpoint_inside(int argc, char **argv) {
    return make_checkpoint(argc, argv, make_from_inside);
}
