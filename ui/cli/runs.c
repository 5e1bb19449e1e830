/* ps and stop: the live runs. */
#include "broker/limits/survey.h"
#include "policy/config/run_limits.h"
#include "protocol/protocol.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

static const Column columns[] = {
    {.key = "id", .heading = "RUN"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "pid", .heading = "PID"},
    {.key = "started", .heading = "STARTED", .is_time = true},
    {.key = "memory_text", .heading = "MEMORY", .is_table_only = true},
    {.key = "cpu_text", .heading = "CPU", .is_table_only = true},
    {.key = "processes", .heading = "PROCESSES"},
    {.key = "project", .heading = "PROJECT"},
    {.key = "command", .heading = "COMMAND"},
    {.key = "running", .heading = "RUNNING"},
    {.key = "memory"},
    {.key = "cpu"},
    {.key = "withheld"},
    {0},
};

/* The daemon's record of a run, with what the run uses now, as a floating a{sv}. */
static GVariant *with_usage(GVariant *run) {
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(run);

    /* A broker in another PID namespace has no ID here. */
    pid_t broker = (pid_t)field_get_number(run, "pid");
    if (broker <= 0)
        return g_variant_dict_end(&fields);

    g_auto(Survey) survey = survey_run(broker, field_get_number(run, "has_commands") != 0);
    g_autofree char *memory = limit_format(LIMIT_MEMORY, (gint64)survey.usage.memory);
    g_autofree char *cpu = limit_format(LIMIT_TIME, survey.usage.cpu);

    g_variant_dict_insert(&fields, "memory", "x", (gint64)survey.usage.memory);
    g_variant_dict_insert(&fields, "memory_text", "s", memory);
    g_variant_dict_insert(&fields, "cpu", "d", (double)survey.usage.cpu / G_TIME_SPAN_SECOND);
    g_variant_dict_insert(&fields, "cpu_text", "s", cpu);
    g_variant_dict_insert(&fields, "processes", "x", (gint64)survey.usage.processes);
    if (survey.running)
        g_variant_dict_insert(&fields, "running", "^ay", survey.running);
    return g_variant_dict_end(&fields);
}

int command_ps(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists the live runs, what they use, and the latest command that each is running.\n"
                   "PID is that of askfirst run.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(GVariant) runs = manager_list("ListRuns", NULL, &error);
    if (!runs)
        return report_failure(error);

    g_autoptr(Listing) listing = listing_new(columns, json);
    for (gsize i = 0; i < g_variant_n_children(runs); i++) {
        g_autoptr(GVariant) run = g_variant_get_child_value(runs, i);
        listing_add(listing, with_usage(run));
    }

    listing_end(listing);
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
