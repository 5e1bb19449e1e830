#include "daemon/methods/brokers.h"

#include "daemon/methods/broker_methods.h"

#include <glib-unix.h>
#include <sys/socket.h>
#include <syslog.h>

typedef struct {
    Service *service;
    Peer peer;
    Run *run; /* NULL until the broker has registered */
    GByteArray *received;
    void (*on_end)(void *data);
    void *data;
} Connection;

static void serve_frame(Connection *connection, const Frame *frame) {
    Reply reply = {.peer = &connection->peer, .serial = frame->serial};
    g_autoptr(GError) error = NULL;
    if (broker_methods_call(connection->service, &connection->run, frame, reply, &error))
        return;

    /* Without a serial number the broker does not listen, and the failure would go unseen. */
    if (frame->serial == 0)
        syslog(LOG_WARNING, "%s", error->message);
    reply_fail(reply, error);
}

static void connection_end(Connection *connection, int fd) {
    if (connection->run)
        runs_end(connection->service->runs, connection->run);

    queue_clear(&connection->peer.to_send);
    g_byte_array_unref(connection->received);
    close(fd);
    connection->on_end(connection->data);
    g_free(connection);
}

static gboolean on_readable(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Connection *connection = data;
    bool is_open = wire_receive(fd, connection->received);

    g_auto(Frame) frame = {0};
    while (wire_take(connection->received, false, &frame))
        serve_frame(connection, &frame);
    if (is_open)
        return G_SOURCE_CONTINUE;

    connection_end(connection, fd);
    return G_SOURCE_REMOVE;
}

static bool identify_peer(int fd, pid_t *pid) {
    struct ucred credentials;
    socklen_t size = sizeof credentials;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) < 0)
        return false;
    if (credentials.uid != getuid())
        return false;

    *pid = credentials.pid;
    return true;
}

void brokers_accept(Service *service, int fd, void (*on_end)(void *data), void *data) {
    pid_t pid;
    if (!identify_peer(fd, &pid)) {
        close(fd);
        on_end(data);
        return;
    }

    Connection *connection = g_new0(Connection, 1);
    connection->service = service;
    connection->peer.pid = pid;
    connection->received = g_byte_array_new();
    connection->on_end = on_end;
    connection->data = data;
    queue_init(&connection->peer.to_send, fd, NULL, NULL);
    g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, on_readable, connection);
}
