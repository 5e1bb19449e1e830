#include "ui/gtk/daemon.h"

#include "protocol/client.h"
#include "ui/gtk/background.h"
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

/* Takes the connection. */
static void adopt_connection(GDBusConnection *fresh) {
    g_clear_object(&connection);
    connection = fresh;
    if (!on_new_snapshot)
        return;

    client_on_change(connection, mark_stale, NULL);
    g_signal_connect(connection, "closed", G_CALLBACK(mark_stale), NULL);
    send_without_waiting("Watch", NULL);

    /* Something may have changed before anyone was listening. */
    mark_stale(NULL);
}

static bool ensure_connection(GError **error) {
    if (connection && !g_dbus_connection_is_closed(connection))
        return true;

    GDBusConnection *fresh = client_connect(error);
    if (!fresh)
        return false;

    adopt_connection(fresh);
    return true;
}

/* Takes the floating `arguments`, also where it cannot connect. */
static GVariant *call(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) owned = g_variant_ref_sink(arguments);
    if (!ensure_connection(error))
        return NULL;
    return client_call(connection, method, owned, error);
}

/* Calls a method whose reply starts with an aa{sv}, and returns that. */
static GVariant *call_for_list(GDBusConnection *daemon, const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = client_call(daemon, method, arguments, error);
    if (!reply)
        return NULL;
    return g_variant_get_child_value(reply, 0);
}

GPtrArray *daemon_list_requests(GError **error) {
    if (!ensure_connection(error))
        return NULL;

    g_autoptr(GVariant) list = call_for_list(connection, "ListPending", NULL, error);
    if (!list)
        return NULL;
    return request_list_from_variant(list);
}

/* What another thread gets from the daemon. */
typedef struct {
    GDBusConnection *connection;
    bool is_new_connection;
    Snapshot snapshot; /* all but its log */
    GVariant *log;     /* as it is stored */
} Fetch;

static gpointer prepare_fetch(void) {
    is_stale = false;

    Fetch *fetch = g_new0(Fetch, 1);
    if (connection && !g_dbus_connection_is_closed(connection))
        fetch->connection = g_object_ref(connection);
    return fetch;
}

/* Stops at the first list that cannot be had, so that a silent daemon is waited for only once. */
static void fetch_lists(gpointer job) {
    Fetch *fetch = job;
    GError **error = &fetch->snapshot.error;
    fetch->is_new_connection = fetch->connection == NULL;
    if (fetch->is_new_connection)
        fetch->connection = client_connect(error);
    if (!fetch->connection)
        return;

    g_autoptr(GVariant) requests = call_for_list(fetch->connection, "ListPending", NULL, error);
    if (!requests)
        return;
    fetch->snapshot.requests = request_list_from_variant(requests);

    g_autoptr(GVariant) grants = call_for_list(fetch->connection, "ListGrants", g_variant_new("(s)", ""), error);
    if (!grants)
        return;
    fetch->snapshot.grants = holdings_read(grants);

    g_autoptr(GVariant) runs = call_for_list(fetch->connection, "ListRuns", NULL, error);
    if (!runs)
        return;
    fetch->snapshot.runs = records_read_runs(runs);

    /* A daemon of an earlier release has no such list. */
    g_autoptr(GVariant) missed = call_for_list(fetch->connection, "ListMissed", NULL, NULL);
    if (missed)
        fetch->snapshot.missed = records_read_missed(missed);

    GVariant *query = g_variant_new_parsed("({'latest': <%x>},)", (gint64)LOG_ENTRIES);
    fetch->log = call_for_list(fetch->connection, "ListLog", query, error);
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

static void ensure_list(GPtrArray **list) {
    if (!*list)
        *list = g_ptr_array_new();
}

/* Takes what `next` holds. */
static void replace_snapshot(const Snapshot *next) {
    g_clear_pointer(&snapshot.requests, g_ptr_array_unref);
    g_clear_pointer(&snapshot.missed, g_ptr_array_unref);
    g_clear_pointer(&snapshot.grants, g_ptr_array_unref);
    g_clear_pointer(&snapshot.runs, g_ptr_array_unref);
    g_clear_pointer(&snapshot.log, g_ptr_array_unref);
    g_clear_error(&snapshot.error);

    snapshot = *next;
    ensure_list(&snapshot.requests);
    ensure_list(&snapshot.missed);
    ensure_list(&snapshot.grants);
    ensure_list(&snapshot.runs);
    ensure_list(&snapshot.log);
}

static void finish_fetch(gpointer job) {
    g_autofree Fetch *fetch = job;
    g_autoptr(GDBusConnection) used = fetch->connection;
    g_autoptr(GVariant) log = fetch->log;
    if (used && fetch->is_new_connection)
        adopt_connection(g_steal_pointer(&used));

    if (log)
        fetch->snapshot.log = open_and_read_log(log);
    replace_snapshot(&fetch->snapshot);

    if (!is_stale)
        refresh_in(snapshot.error ? RETRY_MS : MAX_AGE_MS);
    on_new_snapshot();
}

static Loader loader = {.prepare = prepare_fetch, .work = fetch_lists, .finish = finish_fetch};

static void refresh(gpointer unused G_GNUC_UNUSED) {
    refresh_timer = 0;
    loader_start(&loader);
}

void daemon_follow(void (*changed)(void)) {
    on_new_snapshot = changed;
    replace_snapshot(&(Snapshot){0});
    refresh(NULL);
}

const Snapshot *daemon_snapshot(void) {
    return &snapshot;
}

bool daemon_answer(const Answer *answer, GError **error) {
    g_autoptr(GVariant) reply = call("Answer", answer_to_variant(answer), error);
    return reply != NULL;
}

bool daemon_allow_missed(const Answer *answer, GError **error) {
    g_autoptr(GVariant) reply = call("AllowMissed", answer_to_variant(answer), error);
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

void daemon_stop_run(const char *id) {
    if (connection)
        send_without_waiting("StopRun", g_variant_new("(s)", id));
}
