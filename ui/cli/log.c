/* log: what was asked and decided, oldest first. */
#include "policy/identity.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

static const Column columns[] = {
    {.key = "id"},
    {.key = "time", .heading = "TIME", .is_time = true},
    {.key = "agent", .heading = "AGENT"},
    {.key = "run", .heading = "RUN"},
    {.key = "event", .heading = "EVENT"},
    {.key = "verdict", .heading = "VERDICT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET"},
    {.key = "by", .heading = "BY"},
    {.key = "project"},
    {.key = "program"},
    {.key = "count"},
    {0},
};

static bool add_pages(Listing *listing, const char *agent, GError **error) {
    g_autofree char *after = g_strdup("0");
    for (;;) {
        g_autoptr(GVariant) page = manager_list("ListLog", g_variant_new("(ss)", agent, after), error);
        if (!page || g_variant_n_children(page) == 0)
            return page != NULL;
        listing_add_all(listing, page);
        g_autoptr(GVariant) last = g_variant_get_child_value(page, g_variant_n_children(page) - 1);
        g_free(after);
        after = g_strdup(field_get(last, "id"));
    }
}

int command_log(int argc, char **argv) {
    g_autofree char *agent = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Only this agent's"), OPTION_JSON(&json), {0}};
    const Usage usage = {NULL, "Lists runs, requests, answers, denials and changes to grants, oldest first.", options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands || (agent && !agent_name_check(agent, &error)))
        return report_usage(error);

    g_autoptr(Listing) listing = listing_new(columns, json);
    if (!add_pages(listing, agent ?: "", &error))
        return report_failure(error);
    listing_end(listing);
    return EXIT_SUCCESS;
}
