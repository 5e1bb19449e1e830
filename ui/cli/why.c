/* why: the verdict that a new run would get, and what gives it. */
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/setup.h"
#include "policy/config/unit.h"
#include "policy/rules/secrets.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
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

static char *rule_reason(const Rule *rule) {
    static const char *const verbs[] = {[EFFECT_DENY] = "denies",
                                        [EFFECT_ASK] = "guards",
                                        [EFFECT_GUARD] = "guards",
                                        [EFFECT_ALLOW] = "allows",
                                        [EFFECT_QUIET] = "quietly denies"};
    if (rule->effect == EFFECT_PROTECT)
        return g_strdup_printf("%s is protected, whatever is granted (%s)", rule->target, rule->origin);
    return g_strdup_printf("%s %s %s %s", rule->origin, verbs[rule->effect], kind_name(rule->kind), rule->target);
}

/* `unit` is what a prompt would ask for, or NULL if there would be none. */
static char *reason_for(const Question *question, const Rule *rule, const char *unit) {
    g_autofree char *cause = rule ? rule_reason(rule) : g_strdup_printf("no rule or grant covers %s", question->target);
    if (!unit)
        return g_strconcat(cause, rule ? NULL : ", and it is too broad to ask for", NULL);
    bool is_scratch = !rule && places_scratch_root(unit) && !path_within(unit, places_home());
    return g_strdup_printf("%s; a prompt would be for %s%s", cause, unit,
                           is_scratch ? ", unless the agent itself creates or created it" : "");
}

static void print_verdict(Verdict verdict, const char *reason, GVariantBuilder *fields, bool json) {
    g_autofree char *shown = words_visible(reason);
    field_text(fields, "verdict", verdict_name(verdict));
    field_text(fields, "reason", shown);
    g_autoptr(GVariant) records = g_variant_ref_sink(g_variant_new_parsed("[%*]", g_variant_builder_end(fields)));
    if (json)
        listing_print(columns, true, records);
    else
        printf("%s: %s\n", verdict_name(verdict), shown);
}

static void explain(const Question *question, Decision decision, bool json) {
    const Rule *rule = decision.rule;
    g_autofree char *unit = decision.verdict != VERDICT_ASK ? NULL
                            : !kind_is_file(question->kind)
                                ? g_strdup(question->target)
                                : unit_for_path(question->target, rule, places_home(), question->project);
    g_autofree char *reason = reason_for(question, rule, unit);
    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", question->agent);
    field_bytes(&fields, "project", question->project);
    field_text(&fields, "kind", kind_name(question->kind));
    field_bytes(&fields, "target", question->target);
    field_bytes(&fields, "asks_for", unit);
    if (rule) {
        field_bytes(&fields, "origin", rule->origin);
        field_text(&fields, "rule_kind", kind_name(rule->kind));
        field_bytes(&fields, "rule_target", rule->target);
    }
    print_verdict(decision.verdict == VERDICT_ASK && !unit ? VERDICT_DENY : decision.verdict, reason, &fields, json);
}

static bool explain_variable(char **operands, const char *named, GStrv profiles, bool json, GError **error) {
    const char *name = operands[2];
    g_autofree char *project = named ? project_parse(named, error) : project_here();
    g_autoptr(Setup) setup = (project || !named) && agent_name_check(operands[0], error)
                                 ? setup_new(operands[0], project, profiles, error)
                                 : NULL;
    if (!setup)
        return false;
    const char *origin = setup_keeps_variable(setup, name);
    bool withheld = !origin && secrets_in_variable(name, g_getenv(name) ?: "");
    g_autofree char *reason = origin ? g_strdup_printf("%s passes %s on", origin, name)
                              : withheld
                                  ? g_strdup_printf("%s looks like a secret; pass it on with --env %s", name, name)
                                  : g_strdup_printf("%s does not look like a secret", name);
    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", setup->agent);
    field_bytes(&fields, "project", project);
    field_text(&fields, "kind", "env");
    field_bytes(&fields, "target", name);
    field_bytes(&fields, "origin", origin);
    print_verdict(withheld ? VERDICT_DENY : VERDICT_ALLOW, reason, &fields, json);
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
    const Usage usage = {QUESTION_OPERANDS,
                         "Shows the verdict that a new run would get, and the rule or grant behind it.\n" QUESTION_HELP
                         "\n  env                the name of a variable",
                         options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    if (g_ascii_strcasecmp(operands[1], "env") == 0)
        return explain_variable(operands, project, question.profiles, json, &error) ? EXIT_SUCCESS
                                                                                    : report_failure(error);
    int status = question_parse(&question, operands, project);
    if (status != EXIT_SUCCESS)
        return status;
    if (!project)
        question.project = project_here();

    Decision decision;
    g_autoptr(Policy) policy = question_decide(&question, &decision, &error);
    if (!policy)
        return report_failure(error);
    explain(&question, decision, json);
    return EXIT_SUCCESS;
}
