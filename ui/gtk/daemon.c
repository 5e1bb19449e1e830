#include "ui/gtk/daemon.h"

#include "protocol/client.h"

enum {
    LOG_ENTRIES = 200,
    SETTLE_MS = 100, /* Changes come in bursts. */
    RETRY_MS = 3000,
    AGE_MS = 30 * 1000, /* Grants expire, and "2 minutes ago" grows old, without a signal. */
};

static GDBusConnection *connection;
static Snapshot snapshot;
static void (*follower)(void);
static guint next_refresh;
static bool is_stale;

static void refresh(gpointer unused);

static void refresh_in(guint milliseconds) {
    g_clear_handle_id(&next_refresh, g_source_remove);
    next_refresh = g_timeout_add_once(milliseconds, refresh, NULL);
}

static void mark_stale(void *unused G_GNUC_UNUSED) {
    if (!is_stale)
        refresh_in(SETTLE_MS);
    is_stale = true;
}

static bool ensure_connection(GError **error) {
    if (connection && !g_dbus_connection_is_closed(connection))
        return true;
    g_clear_object(&connection);
    if (!(connection = client_connect(error)))
        return false;
    if (follower) {
        client_on_change(connection, mark_stale, NULL);
        g_signal_connect(connection, "closed", G_CALLBACK(mark_stale), NULL);
        daemon_send("Watch", NULL);
    }
    return true;
}

GVariant *daemon_call(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    return ensure_connection(error) ? client_call(connection, method, held, error) : NULL;
}

void daemon_send(const char *method, GVariant *arguments) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    if (connection)
        g_dbus_connection_call(connection, NULL, BUS_PATH, BUS_MANAGER, method, held, NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                               NULL, NULL, NULL);
}

GPtrArray *daemon_list(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = daemon_call(method, arguments, error);
    g_autoptr(GVariant) list = reply ? g_variant_get_child_value(reply, 0) : NULL;
    GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    for (gsize i = 0; list && i < g_variant_n_children(list); i++)
        g_ptr_array_add(records, g_variant_get_child_value(list, i));
    return records;
}

static void fetch(GPtrArray **list, const char *method, GVariant *arguments) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    g_clear_pointer(list, g_ptr_array_unref);
    *list = snapshot.error ? g_ptr_array_new() : daemon_list(method, held, &snapshot.error);
}

static void refresh(gpointer unused G_GNUC_UNUSED) {
    next_refresh = 0;
    is_stale = false;
    g_clear_error(&snapshot.error);
    fetch(&snapshot.requests, "ListPending", NULL);
    fetch(&snapshot.grants, "ListGrants", g_variant_new("(s)", ""));
    fetch(&snapshot.runs, "ListRuns", NULL);
    fetch(&snapshot.log, "ListLog", g_variant_new_parsed("({'latest': <%x>},)", (gint64)LOG_ENTRIES));
    refresh_in(snapshot.error ? RETRY_MS : AGE_MS);
    follower();
}

void daemon_follow(void (*changed)(void)) {
    follower = changed;
    refresh(NULL);
}

const Snapshot *daemon_snapshot(void) {
    return &snapshot;
}

GVariant *records_find(const GPtrArray *records, const char *id) {
    for (guint i = 0; i < records->len; i++)
        if (g_strcmp0(field_get(records->pdata[i], "id"), id) == 0)
            return records->pdata[i];
    return NULL;
}
