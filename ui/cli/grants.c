/* grant, grants and revoke: the answers that are remembered. */
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/rules/secrets.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/duration.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/question.h"
#include "ui/cli/usage.h"

#include <stdio.h>

static const Column columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "verdict", .heading = "VERDICT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET"},
    {.key = "scope", .heading = "SCOPE"},
    {.key = "project", .heading = "PROJECT", .absent = "all"},
    {.key = "expires", .heading = "EXPIRES", .is_time = true},
    {.key = "created", .heading = "MADE", .is_time = true},
    {.key = "by", .heading = "BY"},
    {.key = "used", .heading = "LAST USED", .absent = "never", .is_time = true},
    {.key = "run"},
    {0},
};

static void name_unaffected_runs(char **runs) {
    for (char **run = runs; *run; run++)
        words_say("run %s keeps this access, which the kernel gave it at launch; end it with: askfirst stop %s", *run,
                  *run);
}

static bool has_sibling(const char *path, const char *parent) {
    g_autoptr(GDir) directory = g_dir_open(parent, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *sibling = g_build_filename(parent, name, NULL);
        g_autofree char *owner = path_sibling_owner(sibling);
        if (g_strcmp0(owner, path) == 0)
            return true;
    }
    return false;
}

/* Whether a run could ask for this missing path: to make it, for its lock file, or because a rule names it. */
static bool could_be_asked_for(const Question *question) {
    g_autofree char *parent = g_path_get_dirname(question->target);
    if (question->kind == KIND_WRITE && (path_is_directory(parent) || places_is_container(parent, places_home())))
        return true;
    Decision decision;
    g_autoptr(Policy) policy = question_decide(question, &decision, NULL);
    const Rule *rule = policy ? decision.rule : NULL;
    return (rule && rule->effect != EFFECT_ALLOW) || has_sibling(question->target, parent);
}

/* Catches a typing error. Anything can be denied. */
static bool allowed_target_check(const Question *question, GError **error) {
    if (!kind_is_file(question->kind) || access(question->target, F_OK) == 0)
        return true;
    int cause = errno;
    return (cause == ENOENT && could_be_asked_for(question)) ||
           fail(error, "cannot grant %s: %s", question->target, g_strerror(cause));
}

static void warn_if_overruled(const Question *question, const char *id) {
    Decision decision;
    g_autoptr(Policy) policy = question_decide(question, &decision, NULL);
    if (!policy || decision.verdict != VERDICT_DENY)
        return;
    if (decision.rule->effect == EFFECT_PROTECT)
        words_say("grant %s has no effect: %s are protected", id, decision.rule->origin);
    else
        words_say("grant %s has no effect while %s denies %s", id, decision.rule->origin, decision.rule->target);
}

static void print_id(const char *id, bool json) {
    static const Column only_id[] = {{.key = "id"}, {0}};
    g_autoptr(GVariant) records = g_variant_ref_sink(g_variant_new_parsed("[{'id': <%s>}]", id));
    if (json)
        listing_print(only_id, true, records);
    else
        puts(id);
}

static bool add_grant(const Question *question, bool deny, GTimeSpan span, bool json, GError **error) {
    if (!deny && !allowed_target_check(question, error))
        return false;

    g_auto(GStrv) secrets = secrets_values(environ);
    g_autofree char *label = secrets_scrub(question->target, (const char *const *)secrets);
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", question->agent);
    field_bytes(&fields, "project", question->project);
    field_text(&fields, "kind", kind_name(question->kind));
    field_bytes(&fields, "target", question->target);
    field_bytes(&fields, "label", label);
    field_text(&fields, "scope", scope_name(question->project ? SCOPE_PROJECT : SCOPE_ALWAYS));
    field_text(&fields, "verdict", verdict_name(deny ? VERDICT_DENY : VERDICT_ALLOW));
    field_number(&fields, "expires", span ? g_get_real_time() + span : 0);
    g_autoptr(GVariant) reply = manager_call("AddGrant", g_variant_new("(a{sv})", &fields), error);
    if (!reply)
        return false;

    const char *id;
    g_auto(GStrv) unaffected = NULL;
    g_variant_get(reply, "(&s^as)", &id, &unaffected);
    print_id(id, json);
    name_unaffected_runs(unaffected);
    if (!deny)
        warn_if_overruled(question, id);
    return true;
}

int command_grant(int argc, char **argv) {
    g_autofree char *project = NULL;
    g_autofree char *duration = NULL;
    gboolean deny = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &project, "DIR", "Only in this project, not in every project"),
        OPTION_VALUE("for", &duration, "DURATION", "Only for this long, such as 30m, 8h or 7d"),
        OPTION_FLAG("deny", &deny, "Deny it without asking"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {QUESTION_OPERANDS,
                         "Allows an agent something, in live runs too, and prints the grant's ID.\n" QUESTION_HELP,
                         options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    GTimeSpan span = 0;
    if (!operands || (duration && !duration_parse(duration, &span, &error)))
        return report_usage(error);

    g_auto(Question) question = {0};
    int status = question_parse(&question, operands, project);
    if (status != EXIT_SUCCESS)
        return status;
    return add_grant(&question, deny, span, json, &error) ? EXIT_SUCCESS : report_failure(error);
}

/* A grant that was never used has been idle since it was made. */
static gint64 idle_time(GVariant *grant) {
    return g_get_real_time() - (field_get_number(grant, "used") ?: field_get_number(grant, "created"));
}

int command_grants(int argc, char **argv) {
    g_autofree char *agent = NULL;
    g_autofree char *unused = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Only this agent's"),
        OPTION_VALUE("unused", &unused, "DURATION", "Only those that were not used for this long, such as 30d"),
        OPTION_JSON(&json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands =
        usage_parse(&(Usage){NULL, "Lists the grants that hold now.", options}, argc, argv, &error);
    GTimeSpan span = 0;
    if (!operands || (agent && !agent_name_check(agent, &error)) || (unused && !duration_parse(unused, &span, &error)))
        return report_usage(error);

    g_autoptr(GVariant) grants = manager_list("ListGrants", g_variant_new("(s)", agent ?: ""), &error);
    if (!grants)
        return report_failure(error);
    g_autoptr(Listing) listing = listing_new(columns, json);
    for (gsize i = 0; i < g_variant_n_children(grants); i++) {
        g_autoptr(GVariant) grant = g_variant_get_child_value(grants, i);
        if (!unused || idle_time(grant) >= span)
            listing_add(listing, grant);
    }
    listing_end(listing);
    return EXIT_SUCCESS;
}

int command_revoke(int argc, char **argv) {
    g_autofree char *agent = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Take back all of this agent's grants, its denies too"), {0}};
    const Usage usage = {"[GRANT-ID]",
                         "Takes back a grant from askfirst grants, in live runs too. Open files stay open.", options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands || (agent && !agent_name_check(agent, &error)) ||
        (!operands[0] == !agent && !fail(&error, "give either a GRANT-ID or --agent")))
        return report_usage(error);

    GVariantBuilder which = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&which, "id", operands[0]);
    field_text(&which, "agent", agent);
    g_autoptr(GVariant) reply = manager_call("Revoke", g_variant_new("(a{sv})", &which), &error);
    if (!reply)
        return report_failure(error);
    guint32 count;
    g_auto(GStrv) unaffected = NULL;
    g_variant_get(reply, "(^asu)", &unaffected, &count);
    if (count == 0)
        words_say("%s has no grants", agent);
    name_unaffected_runs(unaffected);
    return EXIT_SUCCESS;
}
