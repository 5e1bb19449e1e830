/* log: what was asked, decided and used, oldest first. */
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/retention.h"
#include "policy/rules/capability.h"
#include "protocol/client.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/duration.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

#include <signal.h>
#include <stdio.h>

#define EVENTS "start, end, request, answer, grant, revoke, use, denial, prune"

static const Column columns[] = {
    {.key = "id"},
    {.key = "time", .heading = "TIME", .is_time = true},
    {.key = "agent", .heading = "AGENT"},
    {.key = "run", .heading = "RUN"},
    {.key = "event", .heading = "EVENT"},
    {.key = "verdict", .heading = "VERDICT"},
    {.key = "by", .heading = "BY"},
    {.key = "count", .heading = "COUNT"},
    {.key = "program", .heading = "PROGRAM"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET", .fallback = "command"},
    {.key = "path"},
    {.key = "project"},
    {.key = "command"},
    {.key = "request"},
    {.key = "grant"},
    {.key = "scope"},
    {.key = "expires", .is_time = true},
    {.key = "hash"},
    {0},
};

typedef struct {
    char *agent, *project, *run, *event, *kind, *verdict, *since, *last, *head;
    gboolean follow, verify, json;
} Options;

static void options_clear(Options *options) {
    char *all[] = {options->agent,   options->project, options->run,  options->event, options->kind,
                   options->verdict, options->since,   options->last, options->head};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* A typing error would otherwise look like an empty log. */
static bool choice_check(const char *what, const char *value, const char *choices, GError **error) {
    g_auto(GStrv) all = g_strsplit(choices, ", ", -1);
    return !value || g_strv_contains((const char *const *)all, value) ||
           fail(error, "unknown %s '%s'; use one of %s", what, value, choices);
}

/* The project need not exist any more. */
static char *project_path(const char *text) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *absolute = path_expand(text, places_home(), cwd);
    return path_canonical(absolute, NULL);
}

static GVariant *query_parse(const Options *options, GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    gint64 since = 0, last = 0;
    Kind kind = KIND_URL;
    if ((options->agent && !agent_name_check(options->agent, error)) ||
        !choice_check("event", options->event, EVENTS, error) ||
        !choice_check("verdict", options->verdict, "allow, deny", error) ||
        (options->kind && !kind_parse_asked(options->kind, &kind, error)) ||
        (options->since && !moment_parse(options->since, now, &since, error)) ||
        (options->last && !g_ascii_string_to_signed(options->last, 10, 1, G_MAXINT32, &last, error)))
        return NULL;

    g_autofree char *project = options->project ? project_path(options->project) : NULL;
    GVariantBuilder query = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&query, "agent", options->agent);
    field_bytes(&query, "project", project);
    field_text(&query, "run", options->run);
    field_text(&query, "event", options->event);
    field_text(&query, "kind", options->kind ? kind_name(kind) : NULL);
    field_text(&query, "verdict", options->verdict);
    field_number(&query, "since", since);
    field_number(&query, "latest", last);
    return g_variant_ref_sink(g_variant_builder_end(&query));
}

/* Prints up to the end of the log, and leaves `*query` such that it goes on from there. */
static bool print_pages(Listing *listing, GVariant **query, GError **error) {
    for (gboolean more = TRUE; more;) {
        g_autoptr(GVariant) reply = manager_call("ListLog", g_variant_new_tuple(query, 1), error);
        if (!reply)
            return false;
        g_autoptr(GVariant) entries = NULL;
        const char *after;
        g_variant_get(reply, "(@aa{sv}&sb)", &entries, &after, &more);
        signal(SIGPIPE, SIG_DFL); /* Connecting made GLib ignore it, and `| head` is no failure. */
        listing_add_all(listing, entries);
        listing_end(listing);
        if (fflush(stdout) != 0)
            return fail_errno(error, "cannot write to standard output");

        g_autoptr(GVariantDict) next = g_variant_dict_new(*query);
        g_variant_dict_remove(next, "latest");
        g_variant_dict_insert(next, "after", "s", after);
        g_variant_unref(*query);
        *query = g_variant_ref_sink(g_variant_dict_end(next));
    }
    return true;
}

static void on_change(void *changed) {
    *(bool *)changed = true;
}

/* Returns only on failure. It outlasts the daemon, and goes on with the next where it stopped. */
static bool follow(Listing *listing, GVariant **query, GError **error) {
    static bool changed;
    for (GDBusConnection *current; (current = manager_connection(error)); g_clear_error(error)) {
        g_autoptr(GDBusConnection) connection = g_object_ref(current);
        client_on_change(connection, on_change, &changed);
        while (!g_dbus_connection_is_closed(connection) && print_pages(listing, query, error))
            for (changed = false; !changed && !g_dbus_connection_is_closed(connection);)
                g_main_context_iteration(NULL, TRUE);
        if (!g_dbus_connection_is_closed(connection))
            break;
    }
    return false;
}

static bool verify(const char *head, bool json, GError **error) {
    static const Column result_columns[] = {{.key = "entries"}, {.key = "head"}, {0}};
    GDBusConnection *connection = manager_connection(error);
    if (!connection)
        return false;
    GVariantBuilder options = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&options, "head", head);
    g_autoptr(GVariant) reply = client_call_slow(connection, "VerifyLog", g_variant_new("(a{sv})", &options), error);
    if (!reply)
        return false;
    g_autoptr(GVariant) result = g_variant_get_child_value(reply, 0);
    g_autoptr(GVariant) records = g_variant_ref_sink(g_variant_new_array(NULL, &result, 1));
    if (json)
        listing_print(result_columns, true, records);
    else
        printf("intact: %" G_GINT64_FORMAT " entries\nhead: %s\n", field_get_number(result, "entries"),
               field_get(result, "head") ?: "none");
    return true;
}

static bool modes_check(const Options *options, GVariant *query, GError **error) {
    if (options->verify && (options->follow || g_variant_n_children(query)))
        return fail(error, "--verify checks the whole log, so it takes no filter and no --follow");
    if (options->head && !options->verify)
        return fail(error, "--head needs --verify");
    return !options->head || g_regex_match_simple("^[0-9]+:[0-9a-f]{64}$", options->head, G_REGEX_RAW, 0) ||
           fail(error, "bad head '%s': give ID:HASH, as --verify printed it", options->head);
}

static void warn_about_retention(void) {
    g_autoptr(GError) error = NULL;
    if (!retention_read(&(Retention){0}, &error))
        words_say("%s; until that is mended, the log is not pruned", error->message);
}

int command_log(int argc, char **argv) {
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("agent", &options.agent, "NAME", "Only this agent's"),
        OPTION_VALUE("project", &options.project, "DIR", "Only this project's"),
        OPTION_VALUE("run", &options.run, "RUN", "Only this run's"),
        OPTION_VALUE("event", &options.event, "EVENT", "Only one of " EVENTS),
        OPTION_VALUE("kind", &options.kind, "KIND", "Only one of read, write, exec, net, listen, socket, device, url"),
        OPTION_VALUE("verdict", &options.verdict, "VERDICT", "Only allow or deny"),
        OPTION_VALUE("since", &options.since, "WHEN", "Only since 2h, today, yesterday, or a date such as 2025-03-01"),
        OPTION_VALUE("last", &options.last, "N", "Only the latest N of those"),
        OPTION_FLAG("follow", &options.follow, "Go on printing entries as they come"),
        OPTION_FLAG("verify", &options.verify, "Check that no entry was changed or removed, and print the head"),
        OPTION_VALUE("head", &options.head, "HEAD", "With --verify: also check a head that it printed earlier"),
        OPTION_JSON(&options.json),
        {0},
    };
    const Usage usage = {NULL, "Lists runs, requests, answers, grants and their uses, and denials, oldest first.",
                         entries};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    g_autoptr(GVariant) query = operands ? query_parse(&options, &error) : NULL;
    if (!query || !modes_check(&options, query, &error))
        return report_usage(error);

    warn_about_retention();
    g_autoptr(Listing) listing = listing_new(columns, options.json);
    bool done = options.verify   ? verify(options.head, options.json, &error)
                : options.follow ? follow(listing, &query, &error)
                                 : print_pages(listing, &query, &error);
    return done ? EXIT_SUCCESS : report_failure(error);
}
