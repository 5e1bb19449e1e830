#include "protocol/client.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { ATTEMPTS = 2 }; /* The first may meet a daemon on its way out. */

typedef struct {
    int socket;
    int done; /* an eventfd, which is written when the handshake has ended */
    bool timed_out;
} Handshake;

/* GDBus would wait for ever for a daemon that is stopped, so this thread shuts the socket down in time. */
static gpointer limit_handshake(gpointer data) {
    Handshake *handshake = data;
    struct pollfd done = {handshake->done, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&done, 1, DAEMON_PATIENCE / G_TIME_SPAN_MILLISECOND)) != 0)
        return NULL;

    handshake->timed_out = true;
    shutdown(handshake->socket, SHUT_RDWR);
    return NULL;
}

static GDBusConnection *authenticate(GSocket *socket, bool *timed_out) {
    AUTO_FD int done = eventfd(0, EFD_CLOEXEC);
    if (done < 0)
        return NULL;

    Handshake handshake = {.socket = g_socket_get_fd(socket), .done = done};
    GThread *timer = g_thread_new(NULL, limit_handshake, &handshake);

    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
    GDBusConnection *connection = g_dbus_connection_new_sync(
        G_IO_STREAM(stream), NULL, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT, NULL, NULL, NULL);

    eventfd_write(done, 1);
    g_thread_join(timer);
    *timed_out = handshake.timed_out;
    return connection;
}

GDBusConnection *client_connect(GError **error) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int fd = protocol_connect(SOCKET_MANAGER, error);
        if (fd < 0)
            return NULL;

        g_autoptr(GSocket) socket = g_socket_new_from_fd(fd, error);
        if (!socket)
            return NULL;

        bool timed_out = false;
        GDBusConnection *connection = authenticate(socket, &timed_out);
        if (connection)
            return connection;
        if (timed_out)
            break;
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

bool client_error_is_old_daemon(const GError *error) {
    return g_error_matches(error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD);
}

GVariant *client_put_grant(GDBusConnection *connection, GVariant *grant, GError **error) {
    g_autoptr(GVariant) arguments = g_variant_ref_sink(g_variant_new_tuple(&grant, 1));
    g_autoptr(GError) failure = NULL;
    GVariant *reply = client_call(connection, "PutGrant", arguments, &failure);
    if (reply)
        return reply;
    if (!client_error_is_old_daemon(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }

    g_autoptr(GVariant) old_reply = client_call(connection, "AddGrant", arguments, error);
    if (!old_reply)
        return NULL;

    const char *id;
    g_autoptr(GVariant) unaffected_runs = NULL;
    g_variant_get(old_reply, "(&s@as)", &id, &unaffected_runs);
    return g_variant_ref_sink(g_variant_new("(s@as@as)", id, unaffected_runs, g_variant_new_strv(NULL, 0)));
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
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){func, data};
    g_dbus_connection_signal_subscribe(connection, NULL, BUS_MANAGER, "Changed", BUS_PATH, NULL,
                                       G_DBUS_SIGNAL_FLAGS_NONE, on_changed, follower, g_free);
}
