#include "ui/cli/log_print.h"

#include "policy/rules/secret_target.h"
#include "protocol/wording/words.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/output.h"

#include <stdio.h>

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
    {.key = "context", .heading = "COMMAND", .absent = "", .is_table_only = true},
    {.key = "path"},
    {.key = "name"},
    {.key = "host"},
    {.key = "method"},
    {.key = "project"},
    {.key = "subject"},
    {.key = "command"},
    {.key = "reason"},
    {.key = "note"},
    {.key = "request"},
    {.key = "grant"},
    {.key = "scope"},
    {.key = "expires", .is_time = true},
    {.key = "hash"},
    {.key = "sealed"},
    {0},
};

/* The daemon gives the log a page at a time. */
typedef struct {
    const LogFilter *filter;
    Unsealer *unsealer;
    Listing *listing;
    bool is_json;
    bool has_warned; /* that an entry stayed shut */
    char *after;     /* the entry at which the last page ended; NULL before the first */
} Reader;

static void reader_clear(Reader *reader) {
    listing_free(reader->listing);
    g_free(reader->after);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

/* The arguments of ListLog for the next page. */
static GVariant *next_page_query(const Reader *reader) {
    const LogFilter *filter = reader->filter;
    GVariantBuilder query = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&query, "agent", filter->agent);
    field_bytes(&query, "project", filter->project);
    field_text(&query, "run", filter->run);
    field_text(&query, "event", filter->event);
    field_number(&query, "since", filter->since);
    if (filter->has_kind)
        field_text(&query, "kind", kind_name(filter->kind));
    if (filter->has_verdict)
        field_text(&query, "verdict", verdict_name(filter->verdict));

    if (reader->after)
        field_text(&query, "after", reader->after);
    else
        field_number(&query, "latest", filter->latest);
    return g_variant_new("(a{sv})", &query);
}

/* The use of a secret is stored with a target like any other, and is printed with that target's parts as well. */
static void add_secret_fields(GVariantDict *fields, const char *target) {
    g_auto(SecretTarget) secret = secret_target_split(target);
    g_variant_dict_insert(fields, "host", "^ay", secret.endpoint);
    if (secret.name)
        g_variant_dict_insert(fields, "name", "^ay", secret.name);
}

static void add_entry(Listing *listing, GVariant *entry) {
    const char *target = field_get(entry, "target");
    const char *command = field_get(entry, "command");
    bool is_secret = g_strcmp0(field_get(entry, "event"), "secret") == 0;
    if (!target || (!is_secret && !command)) {
        listing_add(listing, entry);
        return;
    }

    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(entry);
    if (is_secret && !g_str_equal(target, SIGN_GIT))
        add_secret_fields(&fields, target);

    /* An entry with no target has its command in that column already. */
    if (command)
        g_variant_dict_insert(&fields, "context", "^ay", command);
    listing_add(listing, g_variant_dict_end(&fields));
}

/* In a table, an entry that stayed shut must not look like one with no target. */
static void add_shut_entry(Listing *listing, GVariant *entry) {
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(entry);
    g_variant_dict_insert(&fields, "target", "s", "(encrypted)");
    listing_add(listing, g_variant_dict_end(&fields));
}

static bool print_page(Reader *reader, gboolean *has_more, GError **error) {
    g_autoptr(GVariant) reply = manager_call("ListLog", next_page_query(reader), error);
    if (!reply)
        return false;

    g_autoptr(GVariant) stored = NULL;
    g_free(reader->after);
    g_variant_get(reply, "(@aa{sv}sb)", &stored, &reader->after, has_more);
    g_autoptr(GVariant) entries = unsealer_open_all(reader->unsealer, stored);

    for (gsize i = 0; i < g_variant_n_children(entries); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(entries, i);
        if (!reader->is_json && field_get(entry, "sealed"))
            add_shut_entry(reader->listing, entry);
        else
            add_entry(reader->listing, entry);
    }
    listing_end(reader->listing);
    return output_flush(error);
}

static bool print_to_end(Reader *reader, GError **error) {
    gboolean has_more = TRUE;
    while (has_more)
        if (!print_page(reader, &has_more, error))
            return false;
    return true;
}

bool log_print(const LogFilter *filter, Unsealer *unsealer, bool json, GError **error) {
    g_auto(Reader) reader = {
        .filter = filter, .unsealer = unsealer, .listing = listing_new(columns, json), .is_json = json};
    if (!print_to_end(&reader, error))
        return false;
    return unsealer_check(unsealer, error);
}

/* A subscription to the daemon's changes cannot be ended, so this has to outlive every function. */
static bool daemon_changed;

static void on_change(void *unused G_GNUC_UNUSED) {
    daemon_changed = true;
}

static void wait_for_change(GDBusConnection *connection) {
    daemon_changed = false;
    while (!daemon_changed && !g_dbus_connection_is_closed(connection))
        g_main_context_iteration(NULL, TRUE);
}

static void warn_once_about_shut_entries(Reader *reader) {
    g_autoptr(GError) error = NULL;
    if (reader->has_warned || unsealer_check(reader->unsealer, &error))
        return;

    words_say("%s", error->message);
    reader->has_warned = true;
}

/* Returns true once the daemon has gone away. A call that failed for that reason is no error. */
static bool follow_until_closed(Reader *reader, GDBusConnection *connection, GError **error) {
    client_on_change(connection, on_change, NULL);

    while (!g_dbus_connection_is_closed(connection)) {
        if (!print_to_end(reader, error))
            break;

        warn_once_about_shut_entries(reader);
        wait_for_change(connection);
    }
    if (!g_dbus_connection_is_closed(connection))
        return false;

    g_clear_error(error);
    return true;
}

bool log_follow(const LogFilter *filter, Unsealer *unsealer, bool json, GError **error) {
    g_auto(Reader) reader = {
        .filter = filter, .unsealer = unsealer, .listing = listing_new(columns, json), .is_json = json};
    for (;;) {
        GDBusConnection *current = manager_connection(error);
        if (!current)
            return false;

        /* The manager drops its own reference when it finds the connection closed. */
        g_autoptr(GDBusConnection) connection = g_object_ref(current);
        if (!follow_until_closed(&reader, connection, error))
            return false;
    }
}
