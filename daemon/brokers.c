#include "daemon/brokers.h"

#include "daemon/answers.h"
#include "daemon/audit.h"
#include "daemon/grants.h"
#include "daemon/requests.h"
#include "daemon/runs.h"
#include "daemon/scratch.h"

#include <glib-unix.h>
#include <sys/socket.h>

typedef struct {
    Peer peer;
    Service *service;
    void (*on_end)(void *data);
    void *data;
} Connection;

static const struct {
    const char *name, *type;
    Method method;
} methods[] = {
    {"Register", "(a{sv})", runs_on_register}, {"SetFloor", "(aay)", runs_on_set_floor},
    {"FetchGrants", "()", grants_on_fetch},    {"Ask", "(tua{sv})", requests_on_ask},
    {"Withdraw", "(t)", requests_on_withdraw}, {"Answer", "(sssa{sv})", answers_on_answer},
    {"Record", "(aa{sv})", audit_on_record},   {"ClaimScratch", "(s)", scratch_on_claim},
    {"OwnsScratch", "(s)", scratch_on_owns},
};

static bool dispatch(const char *name, const Message *message, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(methods[i].name, name) &&
            g_str_equal(methods[i].type, g_variant_get_type_string(message->arguments)) &&
            (message->run || methods[i].method == runs_on_register))
            return methods[i].method(message, error);
    return fail(error, "askfirstd cannot take the call %s here", name);
}

static gboolean on_readable(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Connection *connection = data;
    Peer *peer = &connection->peer;
    bool is_open = wire_receive(fd, peer->received);
    g_auto(Frame) frame = {0};
    while (wire_take(peer->received, false, &frame)) {
        Message message = {connection->service, runs_of_peer(connection->service, peer), frame.tuple,
                           .reply = {peer, frame.serial}};
        g_autoptr(GError) error = NULL;
        if (!dispatch(frame.name, &message, &error))
            reply_send(message.reply, WIRE_ERROR, g_variant_new("(^ay)", error->message));
    }
    if (is_open)
        return G_SOURCE_CONTINUE;

    Run *run = runs_of_peer(connection->service, peer);
    if (run)
        runs_end(run);
    queue_clear(&peer->to_send);
    g_byte_array_unref(peer->received);
    close(fd);
    connection->on_end(connection->data);
    g_free(connection);
    return G_SOURCE_REMOVE;
}

void brokers_accept(Service *service, int fd, void (*on_end)(void *data), void *data) {
    struct ucred credentials = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials});
    if (credentials.uid != getuid()) {
        close(fd);
        on_end(data);
        return;
    }
    Connection *connection =
        g_memdup2(&(Connection){{.pid = credentials.pid, .received = g_byte_array_new()}, service, on_end, data},
                  sizeof *connection);
    queue_init(&connection->peer.to_send, fd, NULL, NULL);
    g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, on_readable, connection);
}
