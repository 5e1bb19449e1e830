/* runs: the live and past runs, with what each changed and was denied. */
#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"
#include "ui/overview/run_list.h"

enum { SHOWN_CHARACTERS = 50 };

static const Column columns[] = {
    {.key = "run", .heading = "RUN"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "started", .heading = "STARTED", .is_time = true},
    {.key = "state", .heading = "STATE"},
    {.key = "changes", .heading = "CHANGES"},
    {.key = "denials", .heading = "DENIALS"},
    {.key = "short_project", .heading = "PROJECT", .is_table_only = true},
    {.key = "short_command", .heading = "COMMAND", .is_table_only = true},
    {.key = "project"},
    {.key = "command"},
    {.key = "ended", .is_time = true},
    {0},
};

/* Unlike field_number(), this keeps a zero. */
static void add_count(GVariantBuilder *fields, const char *key, gint64 count) {
    if (count != RUN_COUNT_UNKNOWN)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_int64(count));
}

static char *short_command(const RunSummary *run) {
    if (run->command)
        return words_quoted(run->command, SHOWN_CHARACTERS);
    return run->is_shut ? g_strdup("(encrypted)") : NULL;
}

static void add_run(Listing *listing, const RunSummary *run) {
    g_autofree char *project = run->project ? words_whole(run->project) : NULL;
    g_autofree char *command = short_command(run);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "run", run->id);
    field_bytes(&fields, "agent", run->agent);
    field_number(&fields, "started", run->started);
    field_number(&fields, "ended", run->ended);
    field_text(&fields, "state", run->is_live ? "live" : "ended");
    add_count(&fields, "changes", run->changes);
    add_count(&fields, "denials", run->denials);
    field_bytes(&fields, "project", run->project);
    field_bytes(&fields, "command", run->command);
    field_text(&fields, "short_project", project);
    field_text(&fields, "short_command", command);
    listing_add(listing, g_variant_builder_end(&fields));
}

static bool list_runs(const RunQuery *query, GStrv key_files, bool json, GError **error) {
    g_autoptr(Unsealer) unsealer = unsealer_new(key_files, error);
    if (!unsealer)
        return false;

    GDBusConnection *daemon = manager_connection(error);
    if (!daemon)
        return false;

    g_autoptr(RunLister) lister = run_lister_new(unsealer);
    g_autoptr(GPtrArray) runs = run_lister_list(lister, daemon, query, error);
    if (!runs)
        return false;

    guint count = query->most > 0 ? MIN(query->most, runs->len) : runs->len;
    g_autoptr(Listing) listing = listing_new(columns, json);
    for (guint i = 0; i < count; i++)
        add_run(listing, runs->pdata[i]);
    listing_end(listing);

    /* The IDs and the counts need no key, so the list is still of use. */
    g_autoptr(GError) shut = NULL;
    if (!unsealer_check(unsealer, &shut))
        words_say("%s", shut->message);
    return true;
}

/* The project need not exist any more. */
static char *find_project(const char *typed) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *absolute = path_expand(typed, places_home(), cwd);
    return path_canonical(absolute, NULL);
}

int command_runs(int argc, char **argv) {
    g_autofree char *directory = NULL;
    g_autofree char *last = NULL;
    g_auto(GStrv) key_files = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &directory, "DIR", "Only this project's"),
        OPTION_VALUE("last", &last, "N", "Only the latest N"),
        OPTION_LIST("key", &key_files, "FILE", "Open an encrypted log with this key, not with the keyring's"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists the live and past runs, the newest first, with how much each changed and was denied.\n"
                   "For more on one of them: askfirst changes RUN, and askfirst log --run RUN.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    guint64 most = 0;
    if (last && !g_ascii_string_to_unsigned(last, 10, 1, G_MAXINT32, &most, &error))
        return report_usage(error);

    g_autofree char *project = directory ? find_project(directory) : NULL;
    if (!list_runs(&(RunQuery){project, most}, key_files, json, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
