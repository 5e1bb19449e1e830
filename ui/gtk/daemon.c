#include "ui/gtk/daemon.h"

#include "protocol/client.h"
#include "ui/unseal/unsealer.h"

enum {
    LOG_ENTRIES = 200,
    BURST_MS = 100, /* Changes come in bursts, and one refresh does for all of a burst. */
    RETRY_MS = 3000,
    MAX_AGE_MS = 30 * 1000, /* Grants expire, and "2 minutes ago" grows old, without a signal. */
};

static GDBusConnection *connection;
static Snapshot snapshot;
static void (*on_new_snapshot)(void); /* NULL in a process that does not follow the daemon */
static guint refresh_timer;
static bool is_stale;

static void refresh(gpointer unused);

static void refresh_in(guint milliseconds) {
    g_clear_handle_id(&refresh_timer, g_source_remove);
    refresh_timer = g_timeout_add_once(milliseconds, refresh, NULL);
}

static void mark_stale(void *unused G_GNUC_UNUSED) {
    if (is_stale)
        return;

    is_stale = true;
    refresh_in(BURST_MS);
}

static void send_without_waiting(const char *method, GVariant *arguments) {
    g_dbus_connection_call(connection, NULL, BUS_PATH, BUS_MANAGER, method, arguments, NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                           NULL, NULL, NULL);
}

static bool ensure_connection(GError **error) {
    if (connection && !g_dbus_connection_is_closed(connection))
        return true;

    g_clear_object(&connection);
    connection = client_connect(error);
    if (!connection)
        return false;

    if (on_new_snapshot) {
        client_on_change(connection, mark_stale, NULL);
        g_signal_connect(connection, "closed", G_CALLBACK(mark_stale), NULL);
        send_without_waiting("Watch", NULL);
    }
    return true;
}

/* Takes the floating `arguments`, also where it cannot connect. */
static GVariant *call(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) owned = g_variant_ref_sink(arguments);
    if (!ensure_connection(error))
        return NULL;
    return client_call(connection, method, owned, error);
}

typedef GPtrArray *(*ListReader)(GVariant *list);

/* Calls a method whose reply starts with an aa{sv}. */
static GPtrArray *call_for_list(const char *method, GVariant *arguments, ListReader reader, GError **error) {
    g_autoptr(GVariant) reply = call(method, arguments, error);
    if (!reply)
        return NULL;

    g_autoptr(GVariant) list = g_variant_get_child_value(reply, 0);
    return reader(list);
}

GPtrArray *daemon_list_requests(GError **error) {
    return call_for_list("ListPending", g_variant_new("()"), request_list_from_variant, error);
}

static GPtrArray *open_and_read_log(GVariant *stored) {
    static Unsealer *unsealer;
    if (!unsealer) {
        unsealer = unsealer_new(NULL, NULL);
        unsealer_look_up_in_background(unsealer, mark_stale);
    }

    g_autoptr(GVariant) entries = unsealer_open_all(unsealer, stored);
    return records_read_log(entries);
}

/* Stops at the first list that cannot be had, so that a silent daemon is waited for only once. */
static bool fetch_lists(GError **error) {
    snapshot.requests = daemon_list_requests(error);
    if (!snapshot.requests)
        return false;

    snapshot.grants = call_for_list("ListGrants", g_variant_new("(s)", ""), records_read_grants, error);
    if (!snapshot.grants)
        return false;

    snapshot.runs = call_for_list("ListRuns", g_variant_new("()"), records_read_runs, error);
    if (!snapshot.runs)
        return false;

    GVariant *query = g_variant_new_parsed("({'latest': <%x>},)", (gint64)LOG_ENTRIES);
    snapshot.log = call_for_list("ListLog", query, open_and_read_log, error);
    return snapshot.log != NULL;
}

static void clear_snapshot(void) {
    g_clear_pointer(&snapshot.requests, g_ptr_array_unref);
    g_clear_pointer(&snapshot.grants, g_ptr_array_unref);
    g_clear_pointer(&snapshot.runs, g_ptr_array_unref);
    g_clear_pointer(&snapshot.log, g_ptr_array_unref);
    g_clear_error(&snapshot.error);
}

static void ensure_list(GPtrArray **list) {
    if (!*list)
        *list = g_ptr_array_new();
}

static void refresh(gpointer unused G_GNUC_UNUSED) {
    refresh_timer = 0;
    is_stale = false;
    clear_snapshot();

    bool is_complete = fetch_lists(&snapshot.error);
    ensure_list(&snapshot.requests);
    ensure_list(&snapshot.grants);
    ensure_list(&snapshot.runs);
    ensure_list(&snapshot.log);

    refresh_in(is_complete ? MAX_AGE_MS : RETRY_MS);
    on_new_snapshot();
}

void daemon_follow(void (*changed)(void)) {
    on_new_snapshot = changed;
    refresh(NULL);
}

const Snapshot *daemon_snapshot(void) {
    return &snapshot;
}

bool daemon_answer(const Answer *answer, GError **error) {
    g_autoptr(GVariant) reply = call("Answer", answer_to_variant(answer), error);
    return reply != NULL;
}

GStrv daemon_add_grant(const Grant *grant, GError **error) {
    GVariant *fields = grant_to_variant(grant, DECIDER_DIALOG);
    g_autoptr(GVariant) reply = call("AddGrant", g_variant_new("(@a{sv})", fields), error);
    if (!reply)
        return NULL;

    GStrv unaffected_runs;
    g_variant_get(reply, "(s^as)", NULL, &unaffected_runs);
    return unaffected_runs;
}

GStrv daemon_revoke(const char *id, GError **error) {
    GVariantBuilder which = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&which, "id", id);
    field_text(&which, "by", decider_name(DECIDER_DIALOG));

    g_autoptr(GVariant) reply = call("Revoke", g_variant_new("(a{sv})", &which), error);
    if (!reply)
        return NULL;

    GStrv unaffected_runs;
    g_variant_get(reply, "(^asu)", &unaffected_runs, NULL);
    return unaffected_runs;
}

void daemon_stop_run(const char *id) {
    if (connection)
        send_without_waiting("StopRun", g_variant_new("(s)", id));
}
