/* why: the verdict that a new run would get, and what gives it. */
#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
#include "policy/rules/secrets.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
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
    {0},
};

static void print_verdict(Verdict verdict, const char *reason, GVariantBuilder *fields, bool json) {
    g_autofree char *shown = words_visible(reason);
    if (!json) {
        printf("%s: %s\n", verdict_name(verdict), shown);
        return;
    }

    field_text(fields, "verdict", verdict_name(verdict));
    field_text(fields, "reason", shown);
    g_autoptr(Listing) listing = listing_new(columns, true);
    listing_add(listing, g_variant_builder_end(fields));
}

/* A rule that does not do what it seems to may be the very thing that the user is asking about. */
static void say_notes(const Setup *setup) {
    for (guint i = 0; i < setup->notes->len; i++)
        words_say("%s", (const char *)setup->notes->pdata[i]);
}

static bool explain_capability(const Question *question, bool json, GError **error) {
    g_auto(Finding) finding = {0};
    if (!question_judge(question, &finding, error))
        return false;
    say_notes(finding.setup);

    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", question->agent);
    field_bytes(&fields, "project", question->project);
    field_text(&fields, "kind", kind_name(question->kind));
    field_bytes(&fields, "target", question->target);
    field_bytes(&fields, "asks_for", finding.preview.asks_for);

    const Rule *rule = finding.preview.outcome.rule;
    if (rule) {
        field_bytes(&fields, "origin", rule->origin);
        field_text(&fields, "rule_kind", kind_name(rule->kind));
        field_bytes(&fields, "rule_target", rule->target);
    }

    g_autofree char *reason = words_verdict(&finding.preview.outcome, question->target, finding.preview.asks_for);
    print_verdict(finding.preview.outcome.verdict, reason, &fields, json);
    return true;
}

static char *describe_variable(const char *name, const char *origin, bool is_withheld) {
    if (origin)
        return g_strdup_printf("%s passes %s on", origin, name);
    if (is_withheld)
        return g_strdup_printf("%s looks like a secret; pass it on with --env %s", name, name);
    return g_strdup_printf("%s does not look like a secret", name);
}

static void print_variable(const Setup *setup, const char *name, bool json) {
    const char *value = g_getenv(name);
    const char *origin = setup_keeps_variable(setup, name);
    bool is_withheld = !origin && secrets_in_variable(name, value ? value : "");

    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", setup->agent);
    field_bytes(&fields, "project", setup->project);
    field_text(&fields, "kind", "env");
    field_bytes(&fields, "target", name);
    field_bytes(&fields, "origin", origin);

    g_autofree char *reason = describe_variable(name, origin, is_withheld);
    print_verdict(is_withheld ? VERDICT_DENY : VERDICT_ALLOW, reason, &fields, json);
}

static bool explain_variable(char **operands, const char *directory, GStrv profiles, bool json, GError **error) {
    g_autofree char *project = directory ? project_parse(directory, error) : project_here();
    if (directory && !project)
        return false;
    if (!agent_name_check(operands[0], error))
        return false;

    g_autoptr(Setup) setup = setup_load(operands[0], project, profiles, error);
    if (!setup)
        return false;

    say_notes(setup);
    print_variable(setup, operands[2], json);
    return true;
}

int command_why(int argc, char **argv) {
    g_autofree char *project = NULL;
    g_auto(Question) question = {0};
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &project, "DIR", "In this project, not that of the working directory"),
        OPTION_LIST("profile", &question.profiles, "NAME", "With this profile too"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = QUESTION_OPERANDS,
        .summary = "Shows the verdict that a new run would get, and the rule or grant behind it.\n" QUESTION_HELP
                   "\n  env                the name of a variable",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    if (g_ascii_strcasecmp(operands[1], "env") == 0) {
        if (!explain_variable(operands, project, question.profiles, json, &error))
            return report_failure(error);
        return EXIT_SUCCESS;
    }

    int status = question_parse(&question, operands, project);
    if (status != EXIT_SUCCESS)
        return status;
    if (!project)
        question.project = project_here();

    if (!explain_capability(&question, json, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
