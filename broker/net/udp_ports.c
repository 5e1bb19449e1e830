#include "broker/net/udp_ports.h"

#include "broker/kernel/process.h"
#include "broker/net/loopback_only.h"
#include "broker/net/unpaused.h"
#include "broker/report/notices.h"
#include "protocol/wording/words.h"

#include <sys/pidfd.h>

enum {
    GRACE_MS = 2000, /* in which a client sends, also on a busy machine */
    MAX_QUESTIONS = 64,
};

/* It holds no duplicate of the socket, which would keep the port busy after the run has closed it. */
typedef struct {
    const Network *network;
    pid_t process;
    int fd; /* the socket's number in that process */
    gsize inode;
    Address address;
    guint16 port;
} WatchedPort;

static atomic_int open_questions;

/* A client wants a port that nobody else has, so it never offers to share it. */
bool udp_ports_is_server(const Socket *socket) {
    return socket_has_option(socket, SO_REUSEADDR) || socket_has_option(socket, SO_REUSEPORT);
}

static bool take_again(const WatchedPort *watched, Socket *socket) {
    AUTO_FD int process = pidfd_open(watched->process, 0);
    if (process < 0)
        return false;

    socket->fd = pidfd_getfd(process, watched->fd, 0);
    return socket_inode(socket) == watched->inode;
}

static void open_to_network(const WatchedPort *watched) {
    g_auto(Socket) socket = SOCKET_INIT;
    if (!take_again(watched, &socket) || loopback_only_open_port(&socket, watched->port) < 0)
        words_say("UDP port %u will be open to the network once its server binds it again", watched->port);
}

/* A socket that has passed to another process stays open to this computer, as any socket on loopback is. */
static void shut(const WatchedPort *watched) {
    g_auto(Socket) socket = SOCKET_INIT;
    if (take_again(watched, &socket))
        loopback_only_shut(&socket);
}

static void ask_about(const WatchedPort *watched) {
    const Network *network = watched->network;
    if (own_sockets_owner_of_port(network->own_sockets, SOCK_DGRAM, &watched->address, watched->port) == OWNER_NOBODY)
        return;

    g_autofree char *local = net_listen_locally(watched->port);
    Inquiry locally = {.capability = {ACTION_LISTEN, local}};
    if (!unpaused_ask(network->asker, watched->process, &locally)) {
        shut(watched);
        return;
    }

    Inquiry openly = {.capability = {ACTION_LISTEN, net_listen_port(local)}};
    if (unpaused_is_allowed(network->asker, watched->process, &openly))
        open_to_network(watched);
    else if (locally.facts.is_unattended)
        listening_say_unattended(network->asker, watched->port);
}

static gpointer ask_in_thread(gpointer data) {
    g_autofree WatchedPort *watched = data;
    ask_about(watched);
    open_questions--;
    return NULL;
}

/* Only the main loop starts questions, so their count cannot rise between the check and the start. */
static bool start_question(const WatchedPort *watched) {
    if (open_questions >= MAX_QUESTIONS)
        return false;

    open_questions++;
    WatchedPort *copy = g_memdup2(watched, sizeof *watched);
    g_autoptr(GThread) thread = g_thread_try_new(NULL, ask_in_thread, copy, NULL);
    if (thread)
        return true;

    open_questions--;
    g_free(copy);
    return false;
}

static void on_grace_ended(gpointer data) {
    g_autofree WatchedPort *watched = data;
    if (own_sockets_has_sent(watched->network->own_sockets, watched->inode))
        return;

    if (!start_question(watched))
        notice_once("UDP port %u stays open to this computer only, since too many ports wait for an answer; to open "
                    "it to the network, start the run with --listen",
                    watched->port);
}

void udp_ports_watch(const Network *network, const Call *call, const Socket *socket, const Listening *listening) {
    ProcessStatus status;
    if (process_status(call->tid, &status) < 0)
        return;

    WatchedPort watched = {
        .network = network,
        .process = status.tgid,
        .fd = (int)call->args[0],
        .inode = socket_inode(socket),
        .address = listening->address,
        .port = listening->port,
    };
    g_timeout_add_once(GRACE_MS, on_grace_ended, g_memdup2(&watched, sizeof watched));
}

int udp_ports_note_sending(const Network *network, const Socket *socket, const Endpoint *destination) {
    own_sockets_note_sending(network->own_sockets, socket);

    Address peer;
    int r = endpoint_split(destination, &peer, &(guint16){0});
    if (r < 0 || address_is_loopback(&peer))
        return r;

    /* The port is read first: a socket counts as having a port of the run's choosing before it gets one. */
    Endpoint own = socket_own_endpoint(socket->fd);
    guint16 port;
    r = endpoint_split(&own, &(Address){0}, &port);
    if (r < 0)
        return r;

    /* It becomes like a socket that was never bound, since replies to a broadcast come from anywhere. */
    if (port != 0 && own_sockets_has_any_port(network->own_sockets, socket))
        return loopback_only_open_port(socket, port);
    return loopback_only_admit_peer(socket, &peer);
}
