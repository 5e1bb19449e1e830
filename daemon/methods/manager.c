#include "daemon/methods/manager.h"

#include "daemon/interface.h"
#include "daemon/methods/manager_methods.h"
#include "protocol/protocol.h"

typedef struct {
    Service *service;
    void (*on_end)(void *data);
    void *data;
} Connection;

static void connection_end(Connection *connection) {
    connection->on_end(connection->data);
    g_free(connection);
}

/* GDBus has checked the method's name and its arguments' types against the XML. */
static void on_call(GDBusConnection *bus G_GNUC_UNUSED, const char *sender G_GNUC_UNUSED,
                    const char *path G_GNUC_UNUSED, const char *interface G_GNUC_UNUSED, const char *name,
                    GVariant *arguments, GDBusMethodInvocation *invocation, gpointer service) {
    Reply reply = {.invocation = invocation};
    g_autoptr(GError) error = NULL;
    if (!manager_methods_call(service, name, arguments, reply, &error))
        reply_fail(reply, error);
}

static void on_closed(GDBusConnection *bus, gboolean by_peer G_GNUC_UNUSED, GError *error G_GNUC_UNUSED,
                      gpointer data) {
    Connection *connection = data;
    clients_remove(connection->service->clients, bus);
    g_object_unref(bus);
    connection_end(connection);
}

static void on_authenticated(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer data) {
    static const GDBusInterfaceVTable vtable = {.method_call = on_call};
    Connection *connection = data;
    Service *service = connection->service;

    GDBusConnection *bus = g_dbus_connection_new_finish(result, NULL);
    if (!bus) {
        connection_end(connection);
        return;
    }

    g_dbus_connection_register_object(bus, BUS_PATH, (GDBusInterfaceInfo *)&manager1_interface, &vtable, service, NULL,
                                      NULL);
    g_signal_connect(bus, "closed", G_CALLBACK(on_closed), connection);
    clients_add(service->clients, bus);
    g_dbus_connection_start_message_processing(bus);
}

static const char *server_guid(void) {
    static char *guid;
    if (!guid)
        guid = g_dbus_generate_guid();
    return guid;
}

void manager_accept(Service *service, int fd, void (*on_end)(void *data), void *data) {
    g_autoptr(GSocket) socket = g_socket_new_from_fd(fd, NULL);
    if (!socket) {
        close(fd);
        on_end(data);
        return;
    }

    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){service, on_end, data};

    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
    GDBusConnectionFlags flags = G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_SERVER |
                                 G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_REQUIRE_SAME_USER |
                                 G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING;
    g_dbus_connection_new(G_IO_STREAM(stream), server_guid(), flags, NULL, NULL, on_authenticated, connection);
}
