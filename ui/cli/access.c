/* access: all that an agent may do, or which agents may reach something. */
#include "ui/overview/access.h"
#include "policy/config/identity.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"
#include "ui/overview/reach.h"

typedef struct {
    char *project;
    char *resource;
    char *kind;
    gboolean all;
    gboolean json;
} Options;

static void options_clear(Options *options) {
    g_free(options->project);
    g_free(options->resource);
    g_free(options->kind);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static const Column agent_columns[] = {
    {.key = "verdict", .heading = "VERDICT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "short_target", .heading = "TARGET", .is_table_only = true},
    {.key = "short_source", .heading = "SOURCE", .is_table_only = true},
    {.key = "note", .heading = "NOTE", .absent = "", .is_table_only = true},
    {.key = "target"},
    {.key = "source"},
    {.key = "grant"},
    {.key = "project"},
    {.key = "run"},
    {.key = "expires", .is_time = true},
    {.key = "used", .is_time = true},
    {.key = "only_for"},
    {.key = "warning"},
    {.key = "covered_by"},
    {.key = "overruled_by"},
    {0},
};

static const Column resource_columns[] = {
    {.key = "verdict", .heading = "VERDICT"},
    {.key = "agent", .heading = "AGENT", .absent = "(any other)"},
    {.key = "kind", .heading = "KIND"},
    {.key = "short_target", .heading = "TARGET", .is_table_only = true},
    {.key = "short_source", .heading = "SOURCE", .is_table_only = true},
    {.key = "note", .heading = "NOTE", .absent = "", .is_table_only = true},
    {.key = "target"},
    {.key = "source"},
    {.key = "project"},
    {.key = "run"},
    {.key = "reason"},
    {0},
};

/* What the two tables share */

/* Adds nothing if `text` is NULL. */
static void add_note(GString *notes, const char *label, const char *text) {
    if (!text)
        return;

    if (notes->len > 0)
        g_string_append(notes, g_str_has_suffix(notes->str, ".") ? " " : ". ");
    g_string_append(notes, label);
    g_string_append(notes, text);
}

static void add_place(GVariantBuilder *fields, GString *notes, const char *project, const char *run) {
    field_bytes(fields, "project", project);
    field_text(fields, "run", run);

    g_autofree char *shown = project ? words_whole(project) : NULL;
    add_note(notes, "In ", shown);
    add_note(notes, "Only run ", run);
}

static void add_verdict(GVariantBuilder *fields, Verdict verdict, const char *target, const char *source) {
    g_autofree char *short_target = words_whole(target);
    g_autofree char *short_source = source ? access_short_source(source) : NULL;

    field_text(fields, "verdict", verdict_name(verdict));
    field_bytes(fields, "target", target);
    field_bytes(fields, "source", source);
    field_text(fields, "short_target", short_target);
    field_text(fields, "short_source", short_source);
}

static GPtrArray *fetch_grants(GError **error) {
    g_autoptr(GVariant) list = manager_list("ListGrants", g_variant_new("(s)", ""), error);
    if (!list)
        return NULL;
    return holdings_read(list);
}

/* By agent */

static void add_access(Listing *listing, const Access *access) {
    g_autoptr(GString) notes = g_string_new("");
    g_autofree char *remark = access_remark(access);
    add_note(notes, "Risky: ", access->warning);
    add_note(notes, "", remark);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    add_verdict(&fields, access->verdict, access->target, access->source);
    field_text(&fields, "kind", access_kind_name(access));
    field_text(&fields, "only_for", access->is_private ? "agent" : access->server);
    field_text(&fields, "warning", access->warning);
    field_bytes(&fields, "covered_by", access->covered_by);
    field_bytes(&fields, "overruled_by", access->overruled_by);

    if (access->listed) {
        const Grant *grant = &access->listed->grant;
        field_text(&fields, "grant", grant->id);
        field_number(&fields, "expires", grant->expires);
        field_number(&fields, "used", access->listed->used);
        add_place(&fields, notes, grant->project, grant->run);
    }

    field_text(&fields, "note", notes->str);
    listing_add(listing, g_variant_builder_end(&fields));
}

static bool list_by_agent(const char *agent, const char *project, const Options *options, GError **error) {
    g_autoptr(GPtrArray) grants = fetch_grants(error);
    if (!grants)
        return false;

    g_autofree char *here = project_here();
    AccessQuery query = {.agent = agent, .project = project ? project : here, .has_all_projects = !project};
    g_autoptr(GPtrArray) list = access_list(&query, grants, error);
    if (!list)
        return false;

    /* Only a person is spared the common rules. A script that searches the output must find them. */
    bool shows_all = options->all || options->json || !isatty(STDOUT_FILENO);
    g_autoptr(Listing) listing = listing_new(agent_columns, options->json);
    guint left_out = 0;
    for (guint i = 0; i < list->len; i++) {
        const Access *access = list->pdata[i];
        if (shows_all || access->group != ACCESS_COMMON)
            add_access(listing, access);
        else
            left_out++;
    }
    listing_end(listing);

    if (left_out > 0)
        words_say("%u more rules are the same for every agent; --all lists them", left_out);
    return true;
}

/* By resource */

static void add_reach(Listing *listing, const Reach *reach) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    add_verdict(&fields, reach->verdict, reach->target, reach->source);
    field_text(&fields, "agent", reach->holder);
    field_text(&fields, "kind", kind_name(reach->is_masked ? KIND_MASK : reach->kind));
    field_bytes(&fields, "reason", reach->reason);

    g_autoptr(GString) notes = g_string_new("");
    add_place(&fields, notes, reach->project, reach->run);
    if (reach->is_masked)
        add_note(notes, "", "Without its secrets");
    if (reach->is_private)
        add_note(notes, "", "Not for its commands");

    field_text(&fields, "note", notes->str);
    listing_add(listing, g_variant_builder_end(&fields));
}

static bool list_by_resource(Kind kind, const char *project, const Options *options, GError **error) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *target = target_parse(kind, options->resource, cwd, NULL, error);
    if (!target)
        return false;

    g_autoptr(GPtrArray) grants = fetch_grants(error);
    if (!grants)
        return false;

    g_autoptr(GPtrArray) list = reach_list(&(ReachQuery){kind, target, project}, grants, error);
    if (!list)
        return false;

    g_autoptr(Listing) listing = listing_new(resource_columns, options->json);
    for (guint i = 0; i < list->len; i++)
        add_reach(listing, list->pdata[i]);
    listing_end(listing);
    return true;
}

/* The command */

/* With --to, this sets `*kind`. */
static bool check_arguments(const char *agent, const Options *options, Kind *kind, GError **error) {
    if (!agent == !options->resource)
        return fail(error, "give either an AGENT or --to with a path or a host");
    if (agent && options->kind)
        return fail(error, "--kind needs --to");
    if (agent)
        return agent_name_check(agent, error);
    if (options->kind)
        return kind_parse(options->kind, kind, error);

    g_autofree char *cwd = g_get_current_dir();
    *kind = reach_names_path(options->resource, cwd) ? KIND_READ : KIND_NET;
    return true;
}

int command_access(int argc, char **argv) {
    g_auto(Options) given = {0};
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &given.project, "DIR", "Only what holds in this project"),
        OPTION_FLAG("all", &given.all, "On a terminal, also list the rules that every agent has"),
        OPTION_VALUE("to", &given.resource, "TARGET", "List who can read this path, or reach this host"),
        OPTION_VALUE("kind", &given.kind, "KIND", "With --to, ask about this kind, such as write"),
        OPTION_JSON(&given.json),
        {0},
    };
    const Usage usage = {
        .operands = "[AGENT]",
        .summary = "Lists all that an agent may do, from its profiles and its grants, with the risky ones first.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    const char *agent = operands[0];
    Kind kind = KIND_READ;
    if (!check_arguments(agent, &given, &kind, &error))
        return report_usage(error);

    g_autofree char *project = given.project ? project_parse(given.project, &error) : NULL;
    if (given.project && !project)
        return report_failure(error);

    if (agent && !list_by_agent(agent, project, &given, &error))
        return report_failure(error);
    if (!agent && !list_by_resource(kind, project, &given, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
