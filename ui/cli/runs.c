/* ps and stop: the live runs. */
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

static const Column columns[] = {
    {.key = "id", .heading = "RUN"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "pid", .heading = "PID"},
    {.key = "started", .heading = "STARTED", .is_time = true},
    {.key = "project", .heading = "PROJECT"},
    {.key = "command", .heading = "COMMAND"},
    {.key = "withheld"},
    {0},
};

int command_ps(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists the live runs. PID is that of askfirst run.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(GVariant) runs = manager_list("ListRuns", NULL, &error);
    if (!runs)
        return report_failure(error);

    listing_print(columns, json, runs);
    return EXIT_SUCCESS;
}

int command_stop(int argc, char **argv) {
    const Usage usage = {
        .operands = "RUN",
        .summary = "Ends a run from askfirst ps, with every process in it, and waits for that.",
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    GVariant *arguments = g_variant_new("(@s)", manager_text(operands[0]));
    g_autoptr(GVariant) reply = manager_call("StopRun", arguments, &error);
    if (!reply)
        return report_failure(error);
    return EXIT_SUCCESS;
}
