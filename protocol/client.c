#include "protocol/client.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { ATTEMPTS = 2 }; /* The first may meet a daemon on its way out. */

typedef struct {
    int socket, done;
} Handshake;

/* GDBus would wait for ever for a daemon that is stopped. Returns non-NULL if it had to end that. */
static gpointer limit_handshake(gpointer data) {
    const Handshake *handshake = data;
    struct pollfd done = {handshake->done, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&done, 1, DAEMON_PATIENCE / G_TIME_SPAN_MILLISECOND)) != 0)
        return NULL;
    shutdown(handshake->socket, SHUT_RDWR);
    return data;
}

GDBusConnection *client_connect(GError **error) {
    bool timed_out = false;
    for (int attempt = 0; !timed_out && attempt < ATTEMPTS; attempt++) {
        int fd = protocol_connect(SOCKET_MANAGER, error);
        g_autoptr(GSocket) socket = fd < 0 ? NULL : g_socket_new_from_fd(fd, error);
        if (!socket)
            return NULL;
        g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
        AUTO_FD int done = eventfd(0, EFD_CLOEXEC);
        if (done < 0)
            break;
        Handshake handshake = {fd, done};
        GThread *timer = g_thread_new(NULL, limit_handshake, &handshake);
        GDBusConnection *connection = g_dbus_connection_new_sync(
            G_IO_STREAM(stream), NULL, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT, NULL, NULL, NULL);
        eventfd_write(done, 1);
        timed_out = g_thread_join(timer) != NULL;
        if (connection)
            return connection;
    }
    (void)fail(error, DAEMON_SILENT);
    return NULL;
}

static GVariant *call(GDBusConnection *connection, const char *method, GVariant *arguments, int timeout,
                      GError **error) {
    GVariant *reply = g_dbus_connection_call_sync(connection, NULL, BUS_PATH, BUS_MANAGER, method, arguments, NULL,
                                                  G_DBUS_CALL_FLAGS_NONE, timeout, NULL, error);
    if (!reply && error)
        g_dbus_error_strip_remote_error(*error);
    return reply;
}

GVariant *client_call(GDBusConnection *connection, const char *method, GVariant *arguments, GError **error) {
    return call(connection, method, arguments, -1, error);
}

GVariant *client_call_slow(GDBusConnection *connection, const char *method, GVariant *arguments, GError **error) {
    return call(connection, method, arguments, G_MAXINT, error);
}

typedef struct {
    void (*func)(void *data);
    void *data;
} Follower;

static void on_changed(GDBusConnection *connection G_GNUC_UNUSED, const char *sender G_GNUC_UNUSED,
                       const char *path G_GNUC_UNUSED, const char *interface G_GNUC_UNUSED,
                       const char *name G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED, gpointer data) {
    const Follower *follower = data;
    follower->func(follower->data);
}

void client_on_change(GDBusConnection *connection, void (*func)(void *data), void *data) {
    g_dbus_connection_signal_subscribe(connection, NULL, BUS_MANAGER, "Changed", BUS_PATH, NULL,
                                       G_DBUS_SIGNAL_FLAGS_NONE, on_changed,
                                       g_memdup2(&(Follower){func, data}, sizeof(Follower)), g_free);
}
