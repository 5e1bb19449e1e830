/* status: inside a run, what it may do and what it was denied. The text is for a model, so it is kept short. */
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/own_broker.h"
#include "ui/cli/usage.h"

#include <stdio.h>

enum { MAX_DENIALS = 40 };

static const Column columns[] = {
    {.key = "type"},   {.key = "agent"},  {.key = "project"}, {.key = "subject"}, {.key = "verdict"}, {.key = "kind"},
    {.key = "target"}, {.key = "source"}, {.key = "reason"},  {.key = "note"},    {.key = "count"},   {0},
};

static bool has_field(GVariant *record, const char *key, const char *value) {
    return g_strcmp0(field_get(record, key), value) == 0;
}

static GPtrArray *select_records(GVariant *records, const char *type) {
    GPtrArray *selected = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    for (gsize i = 0; i < g_variant_n_children(records); i++) {
        g_autoptr(GVariant) record = g_variant_get_child_value(records, i);
        if (has_field(record, "type", type))
            g_ptr_array_add(selected, g_steal_pointer(&record));
    }
    return selected;
}

static void print_run(GVariant *run) {
    const char *project = field_get(run, "project");
    g_autofree char *place = project ? words_whole(project) : g_strdup("no project");
    const char *part = has_field(run, "subject", "command") ? "a command of " : "";
    printf("This is %s%s, confined by askfirst in %s.\n", part, field_get(run, "agent"), place);

    if (has_field(run, "verdict", verdict_name(VERDICT_DENY)))
        puts("Nobody is asked in this run: what is not allowed below is denied.");
    else
        puts("What is not listed below asks the user. To ask ahead: askfirst request KIND TARGET --reason TEXT");
    puts("Secret files, and those that run later such as git's hooks, are guarded even in an allowed folder.\n"
         "For the verdict on one thing: askfirst why KIND TARGET");
}

/* The targets of the rules with this verdict and kind, each once, or NULL if there are none. */
static char *join_targets(const GPtrArray *rules, Verdict verdict, Kind kind) {
    g_autoptr(GPtrArray) targets = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (guint i = 0; i < rules->len; i++) {
        GVariant *rule = rules->pdata[i];
        if (!has_field(rule, "verdict", verdict_name(verdict)) || !has_field(rule, "kind", kind_name(kind)))
            continue;

        g_autofree char *target = words_whole(field_get(rule, "target"));
        if (!g_ptr_array_find_with_equal_func(targets, target, g_str_equal, NULL))
            g_ptr_array_add(targets, g_steal_pointer(&target));
    }
    return targets->len > 0 ? g_strjoinv(", ", (GStrv)targets->pdata) : NULL;
}

static void print_rules(const GPtrArray *rules, Verdict verdict, const char *heading) {
    printf("\n%s\n", heading);
    for (Kind kind = 0; kind < KIND_URL; kind++) {
        g_autofree char *targets = join_targets(rules, verdict, kind);
        if (targets)
            printf("  %s: %s\n", kind_name(kind), targets);
    }
}

static char *describe_denial(GVariant *denial) {
    g_autofree char *target = words_whole(field_get(denial, "target"));
    GString *line = g_string_new("");
    g_string_append_printf(line, "%s %s: %s", field_get(denial, "kind"), target, field_get(denial, "reason"));

    const char *note = field_get(denial, "note");
    if (note)
        g_string_append_printf(line, ", with the note \"%s\"", note);

    g_autofree char *raw = g_string_free(line, FALSE);
    return words_visible(raw);
}

/* Several commands may have been denied the same thing. */
static void print_denials(const GPtrArray *denials) {
    puts(denials->len > 0 ? "\nDenied so far, latest first:" : "\nNothing was denied so far.");

    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = denials->len; i > 0; i--) {
        if (g_hash_table_size(printed) == MAX_DENIALS) {
            puts("  askfirst status --json has the earlier ones");
            return;
        }

        g_autofree char *line = describe_denial(denials->pdata[i - 1]);
        if (g_hash_table_add(printed, g_strdup(line)))
            printf("  %s\n", line);
    }
}

static void print_status(GVariant *records) {
    g_autoptr(GVariant) run = g_variant_get_child_value(records, 0);
    print_run(run);

    g_autoptr(GPtrArray) rules = select_records(records, "rule");
    print_rules(rules, VERDICT_ALLOW, "Allowed (write and exec include read):");
    print_rules(rules, VERDICT_ASK, "Asks, even within those:");
    print_rules(rules, VERDICT_DENY, "Never allowed:");

    g_autoptr(GPtrArray) denials = select_records(records, "denial");
    print_denials(denials);
}

int command_status(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {OPTION_JSON(&json), {0}};
    const Usage usage = {
        .summary = "Inside a run: shows what it may do, and what it was denied so far.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(GVariant) records = own_broker_call("status", (const char *[]){NULL}, &error);
    if (!records)
        return report_failure(error);

    if (json)
        listing_print(columns, true, records);
    else
        print_status(records);
    return EXIT_SUCCESS;
}
