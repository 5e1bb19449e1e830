#include "daemon/client/client.h"

enum { ATTEMPTS = 2 }; /* The first may meet a daemon on its way out. */

GDBusConnection *client_connect(GError **error) {
    GDBusConnection *connection = NULL;
    for (int attempt = 1; !connection && attempt <= ATTEMPTS; attempt++) {
        int fd = protocol_connect(SOCKET_MANAGER, error);
        g_autoptr(GSocket) socket = fd < 0 ? NULL : g_socket_new_from_fd(fd, error);
        if (!socket)
            return NULL;
        g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
        connection =
            g_dbus_connection_new_sync(G_IO_STREAM(stream), NULL, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT, NULL,
                                       NULL, attempt == ATTEMPTS ? error : NULL);
    }
    return connection;
}

GVariant *client_call(GDBusConnection *connection, const char *interface, const char *method, GVariant *arguments,
                      GError **error) {
    GVariant *reply = g_dbus_connection_call_sync(connection, NULL, BUS_PATH, interface, method, arguments, NULL,
                                                  G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
    if (!reply && error)
        g_dbus_error_strip_remote_error(*error);
    return reply;
}
