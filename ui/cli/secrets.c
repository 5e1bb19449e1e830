/* secrets: what can be lent to a run. */
#include "broker/launch/environment.h"
#include "broker/lend/foresight.h"
#include "broker/vault/sources.h"
#include "policy/config/identity.h"
#include "policy/scan/scan.h"
#include "protocol/protocol.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/question.h"
#include "ui/cli/usage.h"

/* It has no profile, so it stands for what every agent gets. */
#define ANY_AGENT "askfirst"

static const Column columns[] = {
    {.key = "name", .heading = "NAME"},
    {.key = "source", .heading = "SOURCE"},
    {.key = "hosts", .heading = "HOSTS", .absent = "none yet"},
    {0},
};

/* The vault of a run that has read all its masked files. No source's command is started. */
static Vault *fill_vault(const Finding *finding) {
    const Setup *setup = finding->setup;
    Vault *vault = foresight_gather(&(SecretsPlan){.setup = setup, .policy = finding->policy});

    g_auto(GStrv) files = setup->project ? scan_find_secrets(finding->policy, setup->project) : NULL;
    for (char **file = files; file && *file; file++)
        foresight_add_file(vault, finding->policy, *file);

    Environment environment = environment_for_run(setup, vault, "", "");
    sources_add(
        &(Sources){.setup = setup, .policy = finding->policy, .vault = vault, .variables = &environment.variables});
    g_strfreev(environment.variables);
    g_free(environment.withheld);
    return vault;
}

static GVariant *record_of(const Secret *secret, const GPtrArray *bindings) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < bindings->len; i++) {
        const Binding *binding = bindings->pdata[i];
        if (binding->secret == secret)
            g_strv_builder_add(builder, binding->endpoint);
    }
    g_auto(GStrv) hosts = g_strv_builder_end(builder);

    g_auto(GVariantBuilder) fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_bytes(&fields, "name", secret->name);
    field_bytes(&fields, "source", secret->source);
    g_variant_builder_add(&fields, "{sv}", "hosts", g_variant_new_bytestring_array((const char *const *)hosts, -1));
    return g_variant_builder_end(&fields);
}

static void print_secrets(const Finding *finding, bool json) {
    Vault *vault = fill_vault(finding);
    g_autoptr(GPtrArray) secrets = vault_list(vault);
    g_autoptr(GPtrArray) bindings = vault_bindings(vault, finding->policy);

    g_autoptr(Listing) listing = listing_new(columns, json);
    for (guint i = 0; i < secrets->len; i++)
        listing_add(listing, record_of(secrets->pdata[i], bindings));
    listing_end(listing);
}

int command_secrets(int argc, char **argv) {
    g_autofree char *project = NULL;
    g_autofree char *agent = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &project, "DIR", "In this project, not that of the working directory"),
        OPTION_VALUE("agent", &agent, "NAME", "With this agent's profile and grants"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary =
            "Lists the secrets that can be lent to a run, and the hosts that they are bound to. It shows no value.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_auto(Question) question = {.agent = agent ? agent : ANY_AGENT};
    if (!agent_name_check(question.agent, &error))
        return report_usage(error);

    question.project = project ? project_parse(project, &error) : project_here();
    if (project && !question.project)
        return report_failure(error);

    g_auto(Finding) finding = {0};
    if (!question_load(&question, &finding, &error))
        return report_failure(error);

    print_secrets(&finding, json);
    return EXIT_SUCCESS;
}
