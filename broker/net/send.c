/* sendto with an address, sendmsg and sendmmsg. */
#include "broker/kernel/floor.h"
#include "broker/net/message.h"
#include "broker/net/route.h"
#include "broker/trap/handlers.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { STREAM_STEP = 256 * 1024, MAX_DATAGRAM = 8 * 1024 * 1024 };

typedef struct {
    int fd, flags;
    struct msghdr header;
} Sending;

static long try_send(void *data) {
    const Sending *sending = data;
    return negative_errno(sendmsg(sending->fd, &sending->header, sending->flags | MSG_NOSIGNAL));
}

/* A stream goes in steps, so that a large message needs no large buffer. */
static long send_data(Call *call, const Socket *socket, const Message *message, Sending *sending) {
    size_t limit = socket->type == SOCK_STREAM ? STREAM_STEP : MAX_DATAGRAM, sent = 0;
    if (message->size > limit && socket->type != SOCK_STREAM)
        return -EMSGSIZE;
    g_autofree char *buffer = g_malloc(MIN(message->size, limit));
    for (;;) {
        struct iovec step = {buffer, MIN(message->size - sent, limit)};
        Sending now = *sending;
        now.header.msg_iov = &step;
        now.header.msg_iovlen = 1;
        long r = message_gather(call, message, sent, buffer, step.iov_len) ?: call_is_live(call) ? 0 : -ESRCH;
        r = r ?: socket_perform(call, socket, try_send, &now);
        if (r < 0)
            return sent ? (long)sent : r;
        if ((sent += r) == message->size || (size_t)r < step.iov_len)
            return (long)sent;
        sending->header.msg_controllen = 0;
    }
}

static long send_message(Call *call, const Socket *socket, const Message *message, int flags) {
    if (flags & MSG_ZEROCOPY) /* The kernel would go on reading the broker's buffer. */
        return -ENOBUFS;
    g_auto(Route) route = ROUTE_INIT;
    Sending sending = {.fd = socket->fd, .flags = flags};
    if (message_has_name(message)) {
        Endpoint asked;
        int length = MIN((int)message->remote.msg_namelen, (int)sizeof(struct sockaddr_storage));
        int r = endpoint_read(call, (guintptr)message->remote.msg_name, length, &asked)
                    ?: route_find(call, socket, &asked, ROUTE_SEND, &route);
        if (r != 0)
            return r;
        sending.header.msg_name = &route.endpoints[0].any;
        sending.header.msg_namelen = route.endpoints[0].length;
    }

    g_autoptr(GByteArray) control = g_byte_array_new();
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(fds, (GDestroyNotify)fd_clear);
    long r = message_control(call, message, control, fds);
    sending.header.msg_control = control->data;
    sending.header.msg_controllen = control->len;
    r = r ?: send_data(call, socket, message, &sending);
    if (r == -EPIPE && socket->type == SOCK_STREAM && !(flags & MSG_NOSIGNAL) && call_is_live(call))
        syscall(SYS_tkill, call->tid, SIGPIPE);
    return r;
}

/* Whether the floor would refuse an address that the caller slipped in after the broker had looked. */
static bool is_fenced(const Call *call) {
    return !(floor_lacks(call->broker->floor) & LACKS_SEND_FENCE);
}

long handle_sendto(Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    g_auto(Message) message = {0};
    message_of_buffer(&message, call->args[1], call->args[2], call->args[4], call->args[5]);
    return socket_take(call, (int)call->args[0], &socket) ?: send_message(call, &socket, &message, (int)call->args[3]);
}

long handle_sendmsg(Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    g_auto(Message) message = {0};
    int r = message_read(call, call->args[1], &message);
    if (is_fenced(call) && !message_has_name(&message))
        return CALL_CONTINUE;
    return socket_take(call, (int)call->args[0], &socket) ?: r ?: send_message(call, &socket, &message, (int)call->args[2]);
}

long handle_sendmmsg(Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    long r = socket_take(call, (int)call->args[0], &socket);
    unsigned count = MIN((unsigned)call->args[2], UIO_MAXIOV), done = 0;
    for (bool whole = true; r >= 0 && whole && done < count; done += r >= 0) {
        guint64 address = call->args[1] + done * sizeof(struct mmsghdr);
        g_auto(Message) message = {0};
        r = message_read(call, address, &message) ?: send_message(call, &socket, &message, (int)call->args[3]);
        whole = (size_t)r == message.size;
        if (r >= 0)
            r = call_write(call, address + offsetof(struct mmsghdr, msg_len), &(unsigned){r}, sizeof(unsigned));
    }
    return done ? (long)done : r; /* The caller sends the rest anew, and that call asks or fails. */
}
