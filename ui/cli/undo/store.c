/* store: what undo keeps, and giving that room back. It needs no daemon and writes nothing, so it works on a full disk.
 */
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/usage.h"
#include "undo/history.h"
#include "undo/prune.h"

#include <stdio.h>

static const Column columns[] = {
    {.key = "run", .heading = "RUN"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "started", .heading = "STARTED", .is_time = true},
    {.key = "size", .heading = "SIZE", .is_table_only = true},
    {.key = "bytes"},
    {.key = "project", .heading = "PROJECT", .fallback = "problem"},
    {.key = "problem"},
    {0},
};

/* GLib puts a no-break space before the unit, which a table would spell out. */
static char *format_size(guint64 bytes) {
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_utf8_normalize(size, -1, G_NORMALIZE_NFKC);
}

static void add_row(Listing *listing, const PastRun *past, guint64 bytes) {
    g_autofree char *size = format_size(bytes);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "run", past->id);
    field_bytes(&fields, "size", size);
    g_variant_builder_add(&fields, "{sv}", "bytes", g_variant_new_int64((gint64)bytes));
    field_bytes(&fields, "problem", past->problem);
    if (past->run) {
        field_text(&fields, "agent", past->run->agent);
        field_number(&fields, "started", past->run->started);
        field_bytes(&fields, "project", past->run->project);
    }
    listing_add(listing, g_variant_builder_end(&fields));
}

/* With `empties`, only the runs that were removed are listed. Returns whether all were. */
static bool list_runs(const char *id, bool empties, bool json) {
    g_autoptr(GPtrArray) runs = history_list();
    g_autoptr(Listing) listing = listing_new(columns, json);
    guint64 total = 0;
    bool is_complete = true;

    for (guint i = 0; i < runs->len; i++) {
        const PastRun *past = g_ptr_array_index(runs, i);
        if (id && !g_str_equal(past->id, id))
            continue;

        guint64 bytes = history_size(past->id);
        g_autoptr(GError) error = NULL;
        if (empties && !undo_store_drop(past->id, &error)) {
            words_say("%s", error->message);
            is_complete = false;
            continue;
        }

        add_row(listing, past, bytes);
        total += bytes;
    }
    listing_end(listing);

    g_autofree char *size = format_size(total);
    if (!json)
        printf(empties ? "Removed %s of undo data.\n" : "%s in all. To free it: askfirst store --empty\n", size);
    return is_complete;
}

int command_store(int argc, char **argv) {
    gboolean json = FALSE;
    gboolean empty = FALSE;
    const GOptionEntry options[] = {
        OPTION_FLAG("empty", &empty, "Remove it; those runs can then no longer be undone"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = "[RUN]",
        .summary = "Lists the undo data of all runs, or of one, and the room that it takes.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_auto(GStrv) ids = undo_store_list_ids();
    if (operands[0] && !g_strv_contains((const char *const *)ids, operands[0])) {
        words_say("run '%s' has no undo data; see askfirst store", operands[0]);
        return EXIT_FAILURE;
    }

    bool is_complete = list_runs(operands[0], empty, json);
    if (empty)
        blob_sweep_shared();
    return is_complete ? EXIT_SUCCESS : EXIT_FAILURE;
}
