/* grant, grants and revoke: the answers that are remembered. */
#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/secret_values.h"
#include "policy/rules/secrets.h"
#include "protocol/grant.h"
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

static void warn_of_unaffected_runs(char **runs) {
    for (char **run = runs; *run; run++)
        words_say("run %s keeps this access, which the kernel gave it at launch; end it with: askfirst stop %s", *run,
                  *run);
}

/* Whether `folder` holds a temp, lock or journal file that goes with `path`. */
static bool has_sibling(const char *path, const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries)
        return false;

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries)) {
        g_autofree char *sibling = g_build_filename(folder, name, NULL);
        g_autofree char *owner = path_sibling_owner(sibling);
        if (g_strcmp0(owner, path) == 0)
            return true;
    }
    return false;
}

/* A run can make a folder such as ~/.config on the way, without asking. */
static bool is_made_on_the_way(const Policy *policy, const char *folder) {
    Subject subject = {.home = places_home()};
    return judge_is_too_broad(&subject, policy, folder);
}

/* Whether a run could ask for this missing path: to make it, because a rule names it, or for its lock file. */
static bool could_be_asked_for(const Question *question) {
    g_autofree char *folder = g_path_get_dirname(question->target);
    if (question->kind == KIND_WRITE && path_is_directory(folder))
        return true;
    if (has_sibling(question->target, folder))
        return true;

    g_auto(Finding) finding = {0};
    if (!question_judge(question, &finding, NULL))
        return false;
    if (question->kind == KIND_WRITE && is_made_on_the_way(finding.policy, folder))
        return true;

    const Rule *rule = finding.preview.outcome.rule;
    return rule && rule->effect != EFFECT_ALLOW;
}

/* Catches a typing error in the target of an allow. */
static bool check_target_exists(const Question *question, GError **error) {
    if (!kind_is_file(question->kind))
        return true;
    if (access(question->target, F_OK) == 0)
        return true;

    int cause = errno;
    if (cause == ENOENT && could_be_asked_for(question))
        return true;
    return fail(error, "cannot grant %s: %s", question->target, g_strerror(cause));
}

static void warn_if_overruled(const Question *question, const char *id) {
    g_auto(Finding) finding = {0};
    if (!question_judge(question, &finding, NULL))
        return;

    g_autofree char *obstacle = words_obstacle(&finding.preview.outcome);
    if (obstacle)
        words_say("grant %s has no effect%s", id, obstacle);
}

static void print_id(const char *id, bool json) {
    if (!json) {
        puts(id);
        return;
    }

    static const Column only_id[] = {{.key = "id"}, {0}};
    g_autoptr(Listing) listing = listing_new(only_id, true);
    listing_add(listing, g_variant_new_parsed("{'id': <%s>}", id));
}

/* The target as the log may have it. The daemon cannot tell which of this environment's values are secrets. */
static char *label_for_log(const char *target) {
    g_auto(GStrv) secrets = secrets_values(environ);
    return secrets_scrub(target, (const char *const *)secrets);
}

/* A `duration` of 0 is for good. */
static bool add_grant(const Question *question, Verdict verdict, GTimeSpan duration, bool json, GError **error) {
    /* This catches a typing error in a server's name. */
    g_auto(Finding) finding = {0};
    if (holder_server(question->agent) && !question_load(question, &finding, error))
        return false;
    if (verdict == VERDICT_ALLOW && !check_target_exists(question, error))
        return false;

    g_autofree char *label = label_for_log(question->target);
    g_autofree char *repository = project_repository(question->project);
    Grant grant = {
        .agent = question->agent,
        .project = repository,
        .kind = question->kind,
        .target = question->target,
        .label = label,
        .scope = question->project ? SCOPE_PROJECT : SCOPE_ALWAYS,
        .verdict = verdict,
        .expires = duration > 0 ? g_get_real_time() + duration : 0,
    };
    GDBusConnection *connection = manager_connection(error);
    if (!connection)
        return false;

    g_autoptr(GVariant) reply = client_put_grant(connection, grant_to_variant(&grant, DECIDER_COMMAND), error);
    if (!reply)
        return false;

    const char *id;
    g_auto(GStrv) unaffected_runs = NULL;
    g_auto(GStrv) notes = NULL;
    g_variant_get(reply, "(&s^as^as)", &id, &unaffected_runs, &notes);

    print_id(id, json);
    for (char **note = notes; *note; note++)
        words_say("%s", *note);
    warn_of_unaffected_runs(unaffected_runs);
    if (verdict == VERDICT_ALLOW)
        warn_if_overruled(question, id);
    return true;
}

int command_grant(int argc, char **argv) {
    g_autofree char *project = NULL;
    g_autofree char *duration_text = NULL;
    gboolean deny = FALSE;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &project, "DIR", "Only in this project, not in every project"),
        OPTION_VALUE("for", &duration_text, "DURATION", "Only for this long, such as 30m, 8h or 7d"),
        OPTION_FLAG("deny", &deny, "Deny it without asking"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = QUESTION_OPERANDS,
        .summary = "Allows an agent something, in live runs too, and prints the grant's ID.\n" QUESTION_HELP,
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    GTimeSpan duration = 0;
    if (duration_text && !duration_parse(duration_text, &duration, &error))
        return report_usage(error);

    g_auto(Question) question = {0};
    int status = question_parse(&question, operands, project);
    if (status != EXIT_SUCCESS)
        return status;

    Verdict verdict = deny ? VERDICT_DENY : VERDICT_ALLOW;
    if (!add_grant(&question, verdict, duration, json, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}

/* A grant that was never used has been idle since it was made. */
static GTimeSpan idle_time(GVariant *record) {
    gint64 since = field_get_number(record, "used");
    if (since == 0)
        since = field_get_number(record, "created");
    return g_get_real_time() - since;
}

/* An `agent` of NULL and an `unused_for` of 0 each leave no grant out. */
static bool list_grants(const char *agent, GTimeSpan unused_for, bool json, GError **error) {
    GVariant *arguments = g_variant_new("(s)", agent ? agent : "");
    g_autoptr(GVariant) records = manager_list("ListGrants", arguments, error);
    if (!records)
        return false;

    g_autoptr(Listing) listing = listing_new(columns, json);
    for (gsize i = 0; i < g_variant_n_children(records); i++) {
        g_autoptr(GVariant) record = g_variant_get_child_value(records, i);
        if (unused_for == 0 || idle_time(record) >= unused_for)
            listing_add(listing, record);
    }
    listing_end(listing);
    return true;
}

int command_grants(int argc, char **argv) {
    g_autofree char *agent = NULL;
    g_autofree char *unused_text = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Only this agent's"),
        OPTION_VALUE("unused", &unused_text, "DURATION", "Only those that were not used for this long, such as 30d"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists the grants that hold now.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    if (agent && !agent_name_check(agent, &error))
        return report_usage(error);

    GTimeSpan unused_for = 0;
    if (unused_text && !duration_parse(unused_text, &unused_for, &error))
        return report_usage(error);

    if (!list_grants(agent, unused_for, json, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}

static bool check_revoke_arguments(const char *id, const char *agent, GError **error) {
    if (agent && !agent_name_check(agent, error))
        return false;

    bool has_id = id != NULL;
    bool has_agent = agent != NULL;
    if (has_id == has_agent)
        return fail(error, "give either a GRANT-ID or --agent");
    return true;
}

static bool revoke_grants(const char *id, const char *agent, GError **error) {
    GVariantBuilder which = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&which, "id", id);
    field_text(&which, "agent", agent);
    g_autoptr(GVariant) reply = manager_call("Revoke", g_variant_new("(a{sv})", &which), error);
    if (!reply)
        return false;

    g_auto(GStrv) unaffected_runs = NULL;
    guint32 count;
    g_variant_get(reply, "(^asu)", &unaffected_runs, &count);

    /* An unknown ID is an error, so only an agent can match nothing. */
    if (count == 0)
        words_say("%s has no grants", agent);
    warn_of_unaffected_runs(unaffected_runs);
    return true;
}

int command_revoke(int argc, char **argv) {
    g_autofree char *agent = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Take back all of this agent's grants, its denies too"),
        {0},
    };
    const Usage usage = {
        .operands = "[GRANT-ID]",
        .summary = "Takes back a grant from askfirst grants, in live runs too. Open files stay open.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    const char *id = operands[0];
    if (!check_revoke_arguments(id, agent, &error))
        return report_usage(error);

    if (!revoke_grants(id, agent, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
