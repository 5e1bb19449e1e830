#include "daemon/peers/clients.h"

#include "protocol/protocol.h"

enum { COALESCE_MS = 50 };

struct Clients {
    GList *connections;
    GList *watchers; /* the connections at which a person looks */
    guint announcement_timer;
};

Clients *clients_new(void) {
    return g_new0(Clients, 1);
}

void clients_add(Clients *clients, GDBusConnection *connection) {
    clients->connections = g_list_prepend(clients->connections, connection);
}

void clients_remove(Clients *clients, GDBusConnection *connection) {
    clients->watchers = g_list_remove_all(clients->watchers, connection);
    clients->connections = g_list_remove(clients->connections, connection);
}

void clients_mark_watcher(Clients *clients, GDBusConnection *connection) {
    /* A call may be handled after its connection has closed, and nothing would remove that watcher. */
    if (g_list_find(clients->connections, connection))
        clients->watchers = g_list_prepend(clients->watchers, connection);
}

bool clients_have_watcher(const Clients *clients) {
    return clients->watchers != NULL;
}

static void emit_changed(gpointer data) {
    Clients *clients = data;
    clients->announcement_timer = 0;

    for (const GList *node = clients->connections; node; node = node->next)
        g_dbus_connection_emit_signal(node->data, NULL, BUS_PATH, BUS_MANAGER, "Changed", NULL, NULL);
}

void clients_announce_change(Clients *clients) {
    if (!clients->announcement_timer)
        clients->announcement_timer = g_timeout_add_once(COALESCE_MS, emit_changed, clients);
}
