/* log: what was asked, decided and used. */
#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/retention.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/duration.h"
#include "ui/cli/listing.h"
#include "ui/cli/log_encrypt.h"
#include "ui/cli/log_print.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

#include <stdio.h>

#define EVENTS                                                                                                         \
    "start, end, cleanup, request, answer, grant, revoke, use, secret, denial, limit, prune, lost, "                   \
    "encrypt, no-encrypt"

/* As they were typed. */
typedef struct {
    char *agent;
    char *project;
    char *run;
    char *event;
    char *kind;
    char *verdict;
    char *since;
    char *last;
    char *head;
    GStrv keys;
    gboolean encrypt;
    gboolean no_encrypt;
    gboolean follow;
    gboolean verify;
    gboolean json;
} Options;

static void options_clear(Options *options) {
    g_free(options->agent);
    g_free(options->project);
    g_free(options->run);
    g_free(options->event);
    g_free(options->kind);
    g_free(options->verdict);
    g_free(options->since);
    g_free(options->last);
    g_free(options->head);
    g_strfreev(options->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* A typing error would otherwise look like an empty log. */
static bool check_event(const char *event, GError **error) {
    g_auto(GStrv) events = g_strsplit(EVENTS, ", ", -1);
    if (!g_strv_contains((const char *const *)events, event))
        return fail(error, "unknown event '%s'; use one of " EVENTS, event);
    return true;
}

/* The project need not exist any more. */
static char *project_path(const char *text) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *absolute = path_expand(text, places_home(), cwd);
    return path_canonical(absolute, NULL);
}

/* Fills in all but the project, whose path the caller has to own. */
static bool parse_filter(const Options *options, LogFilter *filter, GError **error) {
    filter->agent = options->agent;
    if (filter->agent && !agent_name_check(filter->agent, error))
        return false;

    filter->run = options->run;
    filter->event = options->event;
    if (filter->event && !check_event(filter->event, error))
        return false;

    filter->has_verdict = options->verdict != NULL;
    if (filter->has_verdict && !verdict_parse(options->verdict, &filter->verdict, error))
        return false;

    filter->has_kind = options->kind != NULL;
    if (filter->has_kind && !kind_parse_asked(options->kind, &filter->kind, error))
        return false;

    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    if (options->since && !moment_parse(options->since, now, &filter->since, error))
        return false;
    if (options->last && !g_ascii_string_to_signed(options->last, 10, 1, G_MAXINT32, &filter->latest, error))
        return false;
    return true;
}

static bool has_filter(const Options *options) {
    const char *filters[] = {options->agent, options->project, options->run,   options->event,
                             options->kind,  options->verdict, options->since, options->last};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (filters[i])
            return true;
    return false;
}

static bool check_verify_options(const Options *options, GError **error) {
    if (options->verify && (options->follow || has_filter(options)))
        return fail(error, "--verify checks the whole log, so it takes no filter and no --follow");
    if (options->verify && options->keys)
        return fail(error, "--verify needs no key, and checks none");
    if (!options->head)
        return true;

    if (!options->verify)
        return fail(error, "--head needs --verify");
    if (!g_regex_match_simple("^[0-9]+:[0-9a-f]{64}$", options->head, G_REGEX_RAW, 0))
        return fail(error, "bad head '%s': give ID:HASH, as --verify printed it", options->head);
    return true;
}

static bool check_encryption_options(const Options *options, GError **error) {
    if (!options->encrypt && !options->no_encrypt)
        return true;

    if (options->encrypt && options->no_encrypt)
        return fail(error, "give either --encrypt or --no-encrypt");
    if (options->verify || options->follow || options->json || has_filter(options))
        return fail(error, "--encrypt and --no-encrypt hold for all new entries and list none, so they take no filter, "
                           "--follow, --verify or --json");
    if (options->no_encrypt && options->keys)
        return fail(error, "--no-encrypt needs no key");
    if (options->keys && options->keys[1])
        return fail(error, "--encrypt takes one key");
    return true;
}

static void print_verification(GVariant *result, bool json) {
    if (json) {
        static const Column columns[] = {{.key = "entries"}, {.key = "head"}, {0}};
        g_autoptr(Listing) listing = listing_new(columns, true);
        listing_add(listing, result);
        return;
    }

    const char *head = field_get(result, "head");
    printf("intact: %" G_GINT64_FORMAT " entries\n", field_get_number(result, "entries"));
    printf("head: %s\n", head ? head : "none");
}

static bool verify_log(const char *head, bool json, GError **error) {
    GDBusConnection *connection = manager_connection(error);
    if (!connection)
        return false;

    GVariantBuilder options = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&options, "head", head);
    g_autoptr(GVariant) reply = client_call_slow(connection, "VerifyLog", g_variant_new("(a{sv})", &options), error);
    if (!reply)
        return false;

    g_autoptr(GVariant) result = g_variant_get_child_value(reply, 0);
    print_verification(result, json);
    return true;
}

/* The daemon has nowhere to say that its settings for the log are broken. */
static void warn_about_retention(void) {
    Retention retention = {0};
    g_autoptr(GError) error = NULL;
    if (!retention_read(&retention, &error))
        words_say("%s; until that is mended, the log is not pruned", error->message);
}

static void warn_about_unwritten(void) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = manager_call("CheckLogWritten", NULL, &error);
    if (!reply && !client_error_is_old_daemon(error))
        words_say("%s", error->message);
}

static bool carry_out(const Options *options, const LogFilter *filter, GError **error) {
    if (options->encrypt)
        return log_start_encrypting(options->keys ? options->keys[0] : NULL, error);
    if (options->no_encrypt)
        return log_stop_encrypting(error);

    if (!manager_connection(error))
        return false;
    warn_about_unwritten();

    if (options->verify)
        return verify_log(options->head, options->json, error);

    g_autoptr(Unsealer) unsealer = unsealer_new(options->keys, error);
    if (!unsealer)
        return false;
    if (options->follow)
        return log_follow(filter, unsealer, options->json, error);
    return log_print(filter, unsealer, options->json, error);
}

int command_log(int argc, char **argv) {
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("agent", &options.agent, "NAME", "Only this agent's"),
        OPTION_VALUE("project", &options.project, "DIR", "Only this project's"),
        OPTION_VALUE("run", &options.run, "RUN", "Only this run's"),
        OPTION_VALUE("event", &options.event, "EVENT", "Only one of " EVENTS),
        OPTION_VALUE("kind", &options.kind, "KIND", "Only one of the kinds of askfirst grant, or url"),
        OPTION_VALUE("verdict", &options.verdict, "VERDICT", "Only allow or deny"),
        OPTION_VALUE("since", &options.since, "WHEN", "Only since 2h, today, yesterday, or a date such as 2025-03-01"),
        OPTION_VALUE("last", &options.last, "N", "Only the latest N of those"),
        OPTION_FLAG("follow", &options.follow, "Go on printing entries as they come"),
        OPTION_FLAG("verify", &options.verify, "Check that no entry was changed or removed, and print the head"),
        OPTION_VALUE("head", &options.head, "HEAD", "With --verify: also check a head that it printed earlier"),
        OPTION_FLAG("encrypt", &options.encrypt, "Encrypt entries from now on; the private key goes to the keyring"),
        OPTION_FLAG("no-encrypt", &options.no_encrypt, "Stop encrypting new entries"),
        OPTION_LIST("key", &options.keys, "FILE", "Keep or find the private key in this file, not in the keyring"),
        OPTION_JSON(&options.json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists runs, requests, answers, grants and their uses, and denials, oldest first.",
        .options = entries,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autofree char *project = options.project ? project_path(options.project) : NULL;
    LogFilter filter = {.project = project};
    if (!parse_filter(&options, &filter, &error))
        return report_usage(error);
    if (!check_verify_options(&options, &error))
        return report_usage(error);
    if (!check_encryption_options(&options, &error))
        return report_usage(error);

    warn_about_retention();
    if (!carry_out(&options, &filter, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
