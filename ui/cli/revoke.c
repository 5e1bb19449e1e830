/* revoke: takes grants back. */
#include "base/duration.h"
#include "policy/config/identity.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/held_grants.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

#include <stdio.h>

/* What --unused means without a duration. */
#define USUAL_UNUSED "30d"

/* Takes either an ID or an agent. */
static bool call_revoke(const char *id, const char *agent, guint32 *count, GError **error) {
    GVariantBuilder which = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&which, "id", id);
    field_text(&which, "agent", agent);
    g_autoptr(GVariant) reply = manager_call("Revoke", g_variant_new("(a{sv})", &which), error);
    if (!reply)
        return false;

    g_auto(GStrv) unaffected_runs = NULL;
    g_variant_get(reply, "(^asu)", &unaffected_runs, count);
    held_grants_warn_of_runs(unaffected_runs);
    return true;
}

/* It tells of the grant and not of the verdict, which another grant or a profile may keep as it was. */
static void tell_revoked(const Grant *grant) {
    if (!isatty(STDOUT_FILENO))
        return;

    g_autofree char *said = held_grant_describe(grant, "may", "may not");
    printf("Revoked grant %s, which said that %s.\n", grant->id, said);
}

static const Grant *find_grant(const GArray *grants, const char *id) {
    for (guint i = 0; i < grants->len; i++) {
        const Grant *grant = &g_array_index(grants, HeldGrant, i).grant;
        if (g_str_equal(grant->id, id))
            return grant;
    }
    return NULL;
}

static bool revoke_one(const GArray *grants, const char *id) {
    g_autoptr(GError) error = NULL;
    if (!call_revoke(id, NULL, &(guint32){0}, &error)) {
        report_failure(error);
        return false;
    }

    const Grant *grant = find_grant(grants, id);
    if (grant)
        tell_revoked(grant);
    return true;
}

/* An ID that is wrong does not keep the others from being taken back. */
static int revoke_ids(const GArray *grants, char **ids) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    int status = EXIT_SUCCESS;
    for (char **id = ids; *id; id++) {
        if (g_hash_table_add(seen, *id) && !revoke_one(grants, *id))
            status = EXIT_FAILURE;
    }
    return status;
}

/* A deny stays, since tidying up must not widen what an agent may do. */
static int revoke_unused(const GArray *grants, const char *duration) {
    g_autoptr(GStrvBuilder) allows = g_strv_builder_new();
    for (guint i = 0; i < grants->len; i++) {
        const Grant *grant = &g_array_index(grants, HeldGrant, i).grant;
        if (grant->verdict == VERDICT_ALLOW)
            g_strv_builder_add(allows, grant->id);
    }

    g_auto(GStrv) ids = g_strv_builder_end(allows);
    if (!ids[0])
        words_say("no allow has gone unused for %s; for a shorter time, such as a day: askfirst revoke --unused 1d",
                  duration);
    return revoke_ids(grants, ids);
}

static int revoke_agents(const GArray *grants, const char *agent) {
    g_autoptr(GError) error = NULL;
    guint32 count;
    if (!call_revoke(NULL, agent, &count, &error))
        return report_failure(error);

    if (count == 0)
        words_say("%s has no grants", agent);
    for (guint i = 0; i < grants->len; i++)
        tell_revoked(&g_array_index(grants, HeldGrant, i).grant);
    return EXIT_SUCCESS;
}

/* GOption gives its callbacks no variable of the caller's. */
static char *unused_text;

static gboolean take_unused(const char *option G_GNUC_UNUSED, const char *value, gpointer data G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED) {
    g_free(unused_text);
    unused_text = g_strdup(value ? value : USUAL_UNUSED);
    return TRUE;
}

static bool read_selection(char **ids, GrantFilter *filter, GError **error) {
    if (filter->agent && !agent_name_check(filter->agent, error))
        return false;
    if (unused_text && !duration_parse(unused_text, &filter->unused_for, error))
        return false;

    bool has_ids = ids[0] != NULL;
    bool has_filter = filter->agent || unused_text;
    if (has_ids == has_filter)
        return fail(error, "give either a GRANT-ID, or --agent or --unused");
    return true;
}

int command_revoke(int argc, char **argv) {
    g_autofree char *agent = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Take back all of this agent's grants, its denies too"),
        {"unused", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, (gpointer)take_unused,
         "Only take back the allows that were not used for this long (default: " USUAL_UNUSED ")", "DURATION"},
        {0},
    };
    const Usage usage = {
        .operands = "[GRANT-ID…]",
        .summary = "Takes back grants from askfirst grants, in live runs too. Open files stay open.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) ids = usage_parse(&usage, argc, argv, &error);
    if (!ids)
        return report_usage(error);

    GrantFilter filter = {.agent = agent};
    if (!read_selection(ids, &filter, &error))
        return report_usage(error);

    /* The list only serves the sentences, unless it selects. So a grant that cannot be read can still be revoked. */
    g_autoptr(GArray) grants = held_grants_list(&filter, unused_text ? &error : NULL);
    if (error)
        return report_failure(error);
    if (!grants)
        grants = g_array_new(FALSE, FALSE, sizeof(HeldGrant));

    if (unused_text)
        return revoke_unused(grants, unused_text);
    if (agent)
        return revoke_agents(grants, agent);
    return revoke_ids(grants, ids);
}
