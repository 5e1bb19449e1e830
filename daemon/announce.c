#include "daemon/announce.h"

enum { COALESCE_MS = 50 };

static void emit(gpointer data) {
    Service *service = data;
    service->announcement = 0;
    for (const GList *node = service->connections; node; node = node->next)
        g_dbus_connection_emit_signal(node->data, NULL, BUS_PATH, BUS_MANAGER, "Changed", NULL, NULL);
}

void announce_change(Service *service) {
    if (!service->announcement)
        service->announcement = g_timeout_add_once(COALESCE_MS, emit, service);
}
