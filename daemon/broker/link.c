#include "daemon/broker/link.h"

#include "daemon/client/client.h"
#include "policy/grant.h"
#include "policy/protected.h"

enum { RECONNECT_DELAY_MS = 200, ASK_ATTEMPTS = 3 };

#define RETRY_AFTER G_TIME_SPAN_SECOND

struct Link {
    Setup *setup;
    GVariant *run;
    void (*on_stop)(void);
    void (*on_requests)(GVariant *requests, void *data);
    void *data;
    atomic_uint *announced; /* the daemon's generation */

    GRecMutex lock;
    GDBusConnection *connection;
    gint64 next_attempt;
    GVariant *floor;  /* SetFloor's arguments, for the next daemon */
    GVariant *grants; /* aa{sv} */
    Policy *policy;
    guint generation;
    bool current; /* the policy has the grants of `generation` */
};

static GDBusConnection *link_connection(Link *link);

static void on_stop_signal(GDBusConnection *connection G_GNUC_UNUSED, const char *sender G_GNUC_UNUSED,
                           const char *path G_GNUC_UNUSED, const char *interface G_GNUC_UNUSED,
                           const char *name G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED, gpointer data) {
    Link *link = data;
    if (g_str_equal(name, "Stop"))
        link->on_stop();
    else if (link->on_requests)
        link->on_requests(g_variant_get_child_value(arguments, 0), link->data);
}

static void reconnect(gpointer link) {
    G_GNUC_UNUSED g_autoptr(GDBusConnection) connection = link_connection(link);
}

/* An idle run has to come back too, or it could not be listed or stopped. */
static void on_closed(Link *link) {
    g_timeout_add_once(RECONNECT_DELAY_MS, reconnect, link);
}

static void send_on(GDBusConnection *connection, const char *method, GVariant *arguments) {
    g_dbus_connection_call(connection, NULL, BUS_PATH, BUS_BROKER, method, arguments, NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                           NULL, NULL, NULL);
}

/* Returns the daemon's directories. */
static GStrv link_register(Link *link, GError **error) {
    g_autoptr(GDBusConnection) connection = client_connect(error);
    if (!connection)
        return NULL;
    g_dbus_connection_signal_subscribe(connection, NULL, BUS_BROKER, NULL, BUS_PATH, NULL, G_DBUS_SIGNAL_FLAGS_NONE,
                                       on_stop_signal, link, NULL);
    g_signal_connect_swapped(connection, "closed", G_CALLBACK(on_closed), link);
    g_autoptr(GVariant) reply =
        client_call(connection, BUS_BROKER, "Register", g_variant_new_tuple(&link->run, 1), error);
    if (!reply)
        return NULL;
    if (link->floor)
        send_on(connection, "SetFloor", link->floor);
    g_set_object(&link->connection, connection);

    GStrv directories;
    g_variant_get(reply, "(^aay)", &directories);
    return directories;
}

/* A reference, or NULL. */
static GDBusConnection *link_connection(Link *link) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&link->lock);
    if (g_dbus_connection_is_closed(link->connection)) {
        if (g_get_monotonic_time() < link->next_attempt)
            return NULL;
        g_auto(GStrv) directories = link_register(link, NULL);
        if (!directories) {
            link->next_attempt = g_get_monotonic_time() + RETRY_AFTER;
            return NULL;
        }
    }
    return g_object_ref(link->connection);
}

static GVariant *call_with(Link *link, const char *method, GVariant *arguments, int timeout,
                           GCancellable *cancellable) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    for (int attempt = 0; attempt < ASK_ATTEMPTS; attempt++) {
        g_autoptr(GDBusConnection) connection = link_connection(link);
        if (!connection)
            break;
        GVariant *reply = g_dbus_connection_call_sync(connection, NULL, BUS_PATH, BUS_BROKER, method, held, NULL,
                                                      G_DBUS_CALL_FLAGS_NONE, timeout, cancellable, NULL);
        if (reply || !g_dbus_connection_is_closed(connection))
            return reply;
    }
    return NULL;
}

GVariant *link_call(Link *link, const char *method, GVariant *arguments) {
    return call_with(link, method, arguments, -1, NULL);
}

void link_send(Link *link, const char *method, GVariant *arguments) {
    g_autoptr(GVariant) held = g_variant_ref_sink(arguments);
    g_autoptr(GDBusConnection) connection = link_connection(link);
    if (connection)
        send_on(connection, method, held);
}

void link_flush(Link *link) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&link->lock);
    g_dbus_connection_flush_sync(link->connection, NULL, NULL);
}

static bool fetch_grants(Link *link) {
    g_autoptr(GVariant) reply = link_call(link, "GetGrants", NULL);
    if (reply) {
        g_clear_pointer(&link->grants, g_variant_unref);
        g_variant_get(reply, "(u@aa{sv})", &link->generation, &link->grants);
    }
    link->current = reply != NULL;

    g_clear_pointer(&link->policy, policy_unref);
    link->policy = policy_new(link->setup->policy);
    for (gsize i = 0; link->grants && i < g_variant_n_children(link->grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(link->grants, i);
        Grant grant;
        if (grant_from_variant(fields, &grant, NULL) && (link->current || grant.deny))
            grant_add_to_policy(&grant, link->policy);
    }
    return link->current;
}

Link *link_new(Setup *setup, GVariant *run, void (*on_stop)(void), GError **error) {
    static Link only;
    Link *link = &only;
    *link = (Link){.setup = setup, .run = g_variant_ref_sink(run), .on_stop = on_stop};
    g_auto(GStrv) directories = link_register(link, error);
    if (!directories || !(link->announced = protocol_map_generation(directories[0], error)))
        return NULL;
    for (char **directory = directories; *directory; directory++)
        protected_add(setup->policy, KIND_READ, *directory, PROTECTED_OWN_FILES);
    if (fetch_grants(link))
        return link;
    (void)fail(error, "askfirstd could not list this agent's grants; see askfirst doctor");
    return NULL;
}

Policy *link_policy(Link *link, guint *generation) {
    g_rec_mutex_lock(&link->lock);
    if (link->current ? link->generation != atomic_load(link->announced) : g_get_monotonic_time() >= link->next_attempt)
        fetch_grants(link);
    *generation = link->generation;
    Policy *policy = policy_ref(link->policy);
    g_rec_mutex_unlock(&link->lock);
    return policy;
}

GStrv link_lasting_programs(Link *link) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&link->lock);
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    for (gsize i = 0; i < g_variant_n_children(link->grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(link->grants, i);
        Grant grant;
        if (grant_from_variant(fields, &grant, NULL) && grant.kind == KIND_EXEC && !grant.deny && !grant.run &&
            !grant.expires)
            g_strv_builder_add(targets, grant.target);
    }
    return g_strv_builder_end(targets);
}

void link_set_floor(Link *link, const char *const *trees) {
    link->floor = g_variant_ref_sink(g_variant_new("(^aay)", trees));
    link_send(link, "SetFloor", link->floor);
}

const char *link_ask(Link *link, GVariant *request, guint generation, GCancellable *cancellable) {
    static _Atomic guint64 last_token;
    guint64 token = ++last_token;
    g_autoptr(GVariant) reply =
        call_with(link, "Ask", g_variant_new("(tu@a{sv})", token, generation, request), G_MAXINT, cancellable);
    if (!reply) {
        link_send(link, "Withdraw", g_variant_new("(t)", token));
        return "unreachable";
    }
    const char *outcome;
    g_variant_get(reply, "(&s)", &outcome);
    return g_intern_string(outcome);
}

void link_watch_requests(Link *link, void (*func)(GVariant *requests, void *data), void *data) {
    link->on_requests = func;
    link->data = data;
}

bool link_answer(Link *link, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = client_call(link->connection, BUS_MANAGER, "Answer", arguments, error);
    return reply != NULL;
}
