/* request, and why as it is inside a run: questions to the run's own broker. */
#include "broker/inside/channel.h"
#include "policy/config/target.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/own_broker.h"
#include "ui/cli/question.h"
#include "ui/cli/usage.h"

#include <stdio.h>

static const Column columns[] = {
    {.key = "verdict"},
    {.key = "reason"},
    {.key = "agent"},
    {.key = "project"},
    {.key = "kind"},
    {.key = "target"},
    {.key = "origin"},
    {.key = "rule_kind"},
    {.key = "rule_target"},
    {.key = "asks_for"},
    {.key = "for_commands"}, /* It is always null, since the verdict is the caller's own. */
    {0},
};

/* Returns the broker's one record. `reason` is NULL for a method that takes none. */
static GVariant *put_question(const char *method, Kind kind, const char *text, const char *reason, GError **error) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *target = target_parse(kind, text, cwd, NULL, error);
    if (!target)
        return NULL;

    g_autoptr(GVariant) records =
        own_broker_call(method, (const char *[]){kind_name(kind), target, reason, NULL}, error);
    return records ? g_variant_get_child_value(records, 0) : NULL;
}

static void print_verdict(GVariant *record, bool json) {
    if (json) {
        g_autoptr(Listing) listing = listing_new(columns, true);
        listing_add(listing, record);
        return;
    }

    g_autofree char *shown = words_visible(field_get(record, "reason"));
    printf("%s: %s\n", field_get(record, "verdict"), shown);
}

int command_request(int argc, char **argv) {
    g_autofree char *reason = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("reason", &reason, "TEXT", "Tell the user what it is for; up to 300 characters"),
        {0},
    };
    const Usage usage = {
        .operands = "KIND TARGET",
        .summary = "Inside a run: asks the user ahead of time, and waits. Exits 0 if it is allowed.\n" QUESTION_HELP,
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    Kind kind;
    if (!operands || !kind_parse(operands[0], &kind, &error))
        return report_usage(error);

    /* The broker cuts it much shorter, once it has left out the secrets. */
    g_autofree char *head = g_strndup(reason ? reason : "", INSIDE_OPERAND_SIZE - 1);
    g_autoptr(GVariant) record = put_question("request", kind, operands[1], head, &error);
    if (!record)
        return report_failure(error);

    if (!g_str_equal(field_get(record, "verdict"), verdict_name(VERDICT_ALLOW))) {
        words_say("%s", field_get(record, "reason"));
        return EXIT_FAILURE;
    }
    print_verdict(record, false);
    return EXIT_SUCCESS;
}

static bool is_withheld(const char *name) {
    const char *list = g_getenv("ASKFIRST_WITHHELD");
    g_auto(GStrv) names = g_strsplit(list ? list : "", " ", -1);
    return g_strv_contains((const char *const *)names, name);
}

static char *describe_variable(const char *name) {
    if (is_withheld(name))
        return g_strdup_printf("%s looks like a secret; the user can pass it on with --env %s", name, name);
    if (!g_getenv(name))
        return g_strdup_printf("%s is not set here; if the agent has it, it is the agent's alone", name);
    return g_strdup_printf("%s is set here", name);
}

/* The environment was settled before this program started, so there is nothing to ask the broker. */
static GVariant *look_at_variable(const char *name) {
    bool is_there = g_getenv(name) && !is_withheld(name);
    g_autofree char *reason = describe_variable(name);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "verdict", verdict_name(is_there ? VERDICT_ALLOW : VERDICT_DENY));
    field_bytes(&fields, "reason", reason);
    field_text(&fields, "kind", "env");
    field_bytes(&fields, "target", name);
    return g_variant_ref_sink(g_variant_builder_end(&fields));
}

/* Either may be NULL. They are taken so that one command line works inside and outside. */
static bool check_is_this_run(GVariant *record, const char *agent, const char *directory, GError **error) {
    const char *own_agent = field_get(record, "agent");
    if (agent && own_agent && !g_str_equal(agent, own_agent))
        return fail(error, "this run is %s's; a question about %s belongs in another terminal", own_agent, agent);
    if (!directory || !own_agent)
        return true;

    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *project = target_parse(KIND_READ, directory, cwd, NULL, NULL);
    if (g_strcmp0(project, field_get(record, "project")) != 0)
        return fail(error, "%s is not this run's project; a question about it belongs in another terminal", directory);
    return true;
}

int command_why_inside(int argc, char **argv) {
    g_autofree char *project = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &project, "DIR", "This run's project; it may be left out"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = "[AGENT] KIND TARGET",
        .summary = "Shows the verdict that this run gets now, and the rule or grant behind it.\n" QUESTION_HELP
                   "\n  env                the name of a variable",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    bool names_agent = g_strv_length(operands) == 3;
    char **question = operands + names_agent;
    bool is_variable = g_ascii_strcasecmp(question[0], "env") == 0;
    Kind kind = KIND_READ;
    if (!is_variable && !kind_parse(question[0], &kind, &error))
        return report_usage(error);

    g_autoptr(GVariant) record =
        is_variable ? look_at_variable(question[1]) : put_question("why", kind, question[1], NULL, &error);
    if (!record || !check_is_this_run(record, names_agent ? operands[0] : NULL, project, &error))
        return report_failure(error);

    print_verdict(record, json);
    return EXIT_SUCCESS;
}
