/* why: the verdict that a new run would get, and what gives it. */
#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
#include "policy/rules/net.h"
#include "policy/rules/secrets.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/question.h"
#include "ui/cli/usage.h"

#include <stdio.h>

static const Column columns[] = {
    {.key = "verdict"},     {.key = "reason"},   {.key = "agent"},        {.key = "project"},
    {.key = "kind"},        {.key = "target"},   {.key = "origin"},       {.key = "rule_kind"},
    {.key = "rule_target"}, {.key = "asks_for"}, {.key = "for_commands"}, {0},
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

/* Adds the verdict for the agent's commands to `fields`, and to `*reason` if it is not the agent's. */
static bool add_commands_verdict(const Question *question, const Finding *finding, GVariantBuilder *fields,
                                 char **reason, GError **error) {
    if (!finding->setup->has_commands || holder_server(question->agent))
        return true;

    Subject command = preview_subject(finding->setup, ROLE_COMMAND, NULL);
    g_auto(Preview) preview = {0};
    if (!preview_judge_as(&command, finding->policy, question->kind, question->target, &preview, error))
        return false;

    Verdict verdict = preview.outcome.verdict;
    field_text(fields, "for_commands", verdict_name(verdict));
    if (verdict == finding->preview.outcome.verdict)
        return true;

    g_autofree char *agents = *reason;
    g_autofree char *commands = words_verdict(&preview.outcome, question->target, preview.asks_for);
    *reason = g_strdup_printf("%s; for its commands, %s: %s", agents, verdict_name(verdict), commands);
    return true;
}

/* Whether the judge allows the question's host at the port that `rule` names, by that very rule. */
static bool opens_port(const Question *question, const Finding *finding, const Rule *rule, guint16 port) {
    const char *server = holder_server(question->agent);
    Subject subject = preview_subject(finding->setup, server ? ROLE_COMMAND : ROLE_AGENT, server);
    g_autofree char *target = net_target(question->target, port);

    g_auto(Preview) preview = {0};
    if (!preview_judge_as(&subject, finding->policy, KIND_NET, target, &preview, NULL))
        return false;
    return preview.outcome.verdict == VERDICT_ALLOW && preview.outcome.rule == rule;
}

/* A host without a port means all its ports, so its verdict alone would hide that the one in use is allowed. */
static void add_allowed_ports(const Question *question, const Finding *finding, char **reason) {
    if (question->kind != KIND_NET || finding->preview.outcome.verdict == VERDICT_ALLOW)
        return;

    g_autofree char *host = net_host(question->target, NULL);
    if (!g_str_equal(host, question->target))
        return;

    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GPtrArray) rules = policy_rules(finding->policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->kind != KIND_NET || rule->effect != EFFECT_ALLOW)
            continue;

        guint16 port;
        g_free(net_host(rule->target, &port));
        if (port == 0 || !opens_port(question, finding, rule, port))
            continue;

        g_string_append_printf(text, "port %u is allowed by %s; ", port, rule->origin);
    }
    if (text->len == 0)
        return;

    g_autofree char *others = *reason;
    if (finding->preview.outcome.rule)
        *reason = g_strdup_printf("%sfor other ports, %s", text->str, others);
    else
        *reason = g_strdup_printf("%sany other port asks", text->str);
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
    add_allowed_ports(question, &finding, &reason);
    if (!add_commands_verdict(question, &finding, &fields, &reason, error))
        return false;

    print_verdict(finding.preview.outcome.verdict, reason, &fields, json);
    return true;
}

static bool is_private(const Setup *setup, const char *name) {
    return setup->has_commands && setup_variable_is_private(setup, name);
}

/* Says why, and sets `*verdict`. `server` is NULL for the agent. */
static char *describe_variable(const Setup *setup, const Server *server, const char *name, Verdict *verdict) {
    const char *origin = setup_keeps_variable(setup, name);
    const char *value = g_getenv(name);

    *verdict = VERDICT_ALLOW;
    if (server && server_gets_variable(server, name))
        return g_strdup_printf("[server %s] at %s gets %s", server->name, server->origin, name);
    if (is_private(setup, name)) {
        *verdict = server ? VERDICT_DENY : VERDICT_ALLOW;
        return g_strdup_printf("%s passes %s on to the agent, and not to its commands", origin, name);
    }
    if (origin)
        return g_strdup_printf("%s passes %s on", origin, name);

    *verdict = VERDICT_DENY;
    if (setup_variable_is_servers(setup, name))
        return g_strdup_printf("%s is for a [server] alone; pass it on to the whole run with --env %s", name, name);
    if (secrets_in_variable(name, value ? value : ""))
        return g_strdup_printf("%s looks like a secret; pass it on with --env %s", name, name);

    *verdict = VERDICT_ALLOW;
    return g_strdup_printf("%s does not look like a secret", name);
}

static void print_variable(const Setup *setup, const Server *server, const char *name, bool json) {
    Verdict verdict;
    g_autofree char *reason = describe_variable(setup, server, name, &verdict);

    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", setup->agent);
    field_bytes(&fields, "project", setup->project);
    field_text(&fields, "kind", "env");
    field_bytes(&fields, "target", name);
    field_bytes(&fields, "origin", setup_keeps_variable(setup, name));
    if (setup->has_commands && !server)
        field_text(&fields, "for_commands", verdict_name(is_private(setup, name) ? VERDICT_DENY : verdict));
    print_verdict(verdict, reason, &fields, json);
}

static bool explain_variable(char **operands, const char *directory, GStrv profiles, bool json, GError **error) {
    g_autofree char *project = directory ? project_parse(directory, error) : project_here();
    if (directory && !project)
        return false;
    if (!holder_name_check(operands[0], error))
        return false;

    g_autofree char *agent = holder_agent(operands[0]);
    g_autoptr(Setup) setup = setup_load(agent, project, profiles, error);
    if (!setup)
        return false;

    const Server *server;
    if (!question_find_server(setup, operands[0], &server, error))
        return false;

    say_notes(setup);
    print_variable(setup, server, operands[2], json);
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
