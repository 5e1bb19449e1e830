#include "broker/keys/peer.h"

#include "broker/kernel/process.h"
#include "protocol/wording/words.h"
#include "secrets/ssh/message.h"

#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>

/* A loop in the run is not to fill the screen. */
enum { MAX_COMPLAINTS = 20 };

static void peer_clear(gpointer data) {
    Peer *peer = data;
    close(peer->fd);
    author_clear(&peer->author);
    g_strfreev(peer->arguments);
}

static gboolean on_hang_up(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Peer *peer = data;
    peer->has_left = 1;
    daemon_link_wake(peer->link);
    g_atomic_rc_box_release_full(peer, peer_clear);
    return G_SOURCE_REMOVE;
}

Peer *peer_new(int fd, DaemonLink *link) {
    Peer *peer = g_atomic_rc_box_new0(Peer);
    peer->fd = fd;
    peer->link = link;
    g_unix_fd_add(fd, G_IO_HUP | G_IO_ERR, on_hang_up, g_atomic_rc_box_acquire(peer));
    return peer;
}

void peer_finish(Peer *peer) {
    shutdown(peer->fd, SHUT_RDWR);
    g_atomic_rc_box_release_full(peer, peer_clear);
}

/* SO_PEERCRED would name the broker, which connects on the run's behalf. There is no room for passed descriptors. */
static pid_t find_writer(int fd) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct ucred))];
    } control = {0};
    struct iovec first_byte = {&(char){0}, 1};
    struct msghdr message = {
        .msg_iov = &first_byte, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};

    if (TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_PEEK | MSG_CMSG_CLOEXEC)) <= 0)
        return 0;
    if (control.header.cmsg_type != SCM_CREDENTIALS)
        return 0;

    struct ucred writer;
    memcpy(&writer, CMSG_DATA(&control.header), sizeof writer);
    return writer.pid;
}

bool peer_identify(Peer *peer) {
    peer->pid = find_writer(peer->fd);

    /* The broker carries out a sendmsg for the run, and then there is no telling whose it was. */
    if (peer->pid == getpid()) {
        peer->arguments = g_new0(char *, 1);
        return true;
    }
    if (peer->pid == 0 || process_is_member(peer->pid) <= 0)
        return false;

    peer->author = author_of_thread(peer->pid);
    peer->arguments = process_arguments(peer->pid);
    return true;
}

Wish peer_wish(const Peer *peer, Action action, const char *target) {
    return (Wish){
        .author = &peer->author,
        .inquiry = {.capability = {action, target}},
        .interruption = &peer->has_left,
    };
}

void peer_complain(const Peer *peer, const char *message) {
    static atomic_int complaints;
    if (!peer->has_left && complaints++ < MAX_COMPLAINTS)
        words_say("%s", message);
}

GByteArray *peer_reply_new(guint8 status, SshBytes output, SshBytes errors) {
    GByteArray *reply = g_byte_array_new();
    ssh_put_byte(reply, AGENT_SUCCESS);
    ssh_put_byte(reply, status);
    ssh_put_string(reply, output);
    ssh_put_string(reply, errors);
    return reply;
}

GByteArray *peer_refusal_new(guint8 status, const char *message) {
    g_autofree char *line = g_strdup_printf("askfirst: %s\n", message);
    return peer_reply_new(status, (SshBytes){0}, ssh_bytes_of_text(line));
}
