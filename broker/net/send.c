/* sendto with an address, sendmsg and sendmmsg. */
#include "broker/net/message.h"
#include "broker/net/route.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { STREAM_STEP = 256 * 1024, MAX_DATAGRAM = 8 * 1024 * 1024 };

typedef struct {
    int fd;
    int flags;
    struct msghdr header;
} Sending;

static long try_send(void *data) {
    const Sending *sending = data;
    return negative_errno(sendmsg(sending->fd, &sending->header, sending->flags | MSG_NOSIGNAL));
}

/* Sends what `step` has room for, from `offset` bytes into the message. */
static long send_step(Call *call, const Message *message, size_t offset, struct iovec step, Sending sending) {
    int r = message_gather(call, message, offset, step.iov_base, step.iov_len);
    if (r < 0)
        return r;
    if (!call_is_live(call))
        return -ESRCH;

    /* The control messages go with the first byte. */
    if (offset > 0)
        sending.header.msg_controllen = 0;
    sending.header.msg_iov = &step;
    sending.header.msg_iovlen = 1;
    return socket_perform(call, sending.fd, try_send, &sending);
}

/* A stream goes in steps, so that a large message needs no large buffer. */
static long send_data(Call *call, const Socket *socket, const Message *message, Sending sending) {
    bool is_stream = socket->type == SOCK_STREAM;
    if (!is_stream && message->size > MAX_DATAGRAM)
        return -EMSGSIZE;

    size_t room = MIN(message->size, is_stream ? STREAM_STEP : MAX_DATAGRAM);
    g_autofree char *buffer = g_malloc(room);
    size_t sent = 0;
    for (;;) {
        size_t wanted = MIN(message->size - sent, room);
        long r = send_step(call, message, sent, (struct iovec){buffer, wanted}, sending);
        if (r < 0)
            return sent > 0 ? (long)sent : r;

        sent += r;
        if (sent == message->size || (size_t)r < wanted)
            return (long)sent;
    }
}

static long send_with_control(Call *call, const Socket *socket, const Message *message, Sending sending) {
    g_autoptr(GByteArray) control = g_byte_array_new();
    g_autoptr(GArray) passed_fds = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(passed_fds, (GDestroyNotify)fd_clear);
    int r = message_control(call, message, control, passed_fds);
    if (r < 0)
        return r;

    sending.header.msg_control = control->data;
    sending.header.msg_controllen = control->len;
    return send_data(call, socket, message, sending);
}

static Result find_route(const Network *network, Call *call, const Socket *socket, const Message *message,
                         Route *route) {
    Endpoint asked;
    int length = MIN((int)message->remote.msg_namelen, (int)sizeof(struct sockaddr_storage));
    int r = endpoint_read(call, (guintptr)message->remote.msg_name, length, &asked);
    if (r < 0)
        return result_of(r);

    return route_find(network, call, socket, &asked, ROUTE_SEND, route);
}

static Result send_message(const Network *network, Call *call, const Socket *socket, const Message *message,
                           int flags) {
    /* The kernel would go on reading the broker's buffer after the call. */
    if (flags & MSG_ZEROCOPY)
        return result_of(-ENOBUFS);

    g_auto(Route) route = ROUTE_INIT;
    Sending sending = {.fd = socket->fd, .flags = flags};
    if (message_has_name(message)) {
        Result found = find_route(network, call, socket, message, &route);
        if (!result_succeeded(found))
            return found;

        sending.header.msg_name = &route.endpoints[0].any;
        sending.header.msg_namelen = route.endpoints[0].length;
    }

    long r = send_with_control(call, socket, message, sending);

    /* The signal that the broker spared itself is the caller's. */
    bool raises_sigpipe = r == -EPIPE && socket->type == SOCK_STREAM && !(flags & MSG_NOSIGNAL);
    if (raises_sigpipe && call_is_live(call))
        syscall(SYS_tkill, call->tid, SIGPIPE);
    return result_of(r);
}

Result handle_sendto(const Network *network, Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    int r = socket_take(call, (int)call->args[0], &socket);
    if (r < 0)
        return result_of(r);

    g_auto(Message) message = {0};
    message_of_buffer(&message, call->args[1], call->args[2], call->args[4], call->args[5]);
    return send_message(network, call, &socket, &message, (int)call->args[3]);
}

Result handle_sendmsg(const Network *network, Call *call) {
    g_auto(Message) message = {0};
    int read_error = message_read(call, call->args[1], &message);

    /* The floor would refuse an address that the caller slipped in after the broker had looked. */
    bool is_fenced = !(floor_lacks(network->floor) & LACKS_SEND_FENCE);
    if (is_fenced && !message_has_name(&message))
        return result_continue();

    /* The kernel reports a bad descriptor before a bad message. */
    g_auto(Socket) socket = SOCKET_INIT;
    int r = socket_take(call, (int)call->args[0], &socket);
    if (r < 0)
        return result_of(r);
    if (read_error < 0)
        return result_of(read_error);

    return send_message(network, call, &socket, &message, (int)call->args[2]);
}

/* Sends the struct mmsghdr at `address`, and tells the caller how much of it went. */
static Result send_one_of_many(const Network *network, Call *call, const Socket *socket, guint64 address,
                               bool *went_whole) {
    g_auto(Message) message = {0};
    int r = message_read(call, address, &message);
    if (r < 0)
        return result_of(r);

    Result sent = send_message(network, call, socket, &message, (int)call->args[3]);
    if (!result_succeeded(sent))
        return sent;

    unsigned length = sent.value;
    *went_whole = length == message.size;
    return result_of(call_write(call, address + offsetof(struct mmsghdr, msg_len), &length, sizeof length));
}

Result handle_sendmmsg(const Network *network, Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    int r = socket_take(call, (int)call->args[0], &socket);
    if (r < 0)
        return result_of(r);

    unsigned count = MIN((unsigned)call->args[2], UIO_MAXIOV);
    for (unsigned done = 0; done < count; done++) {
        bool went_whole = false;
        guint64 address = call->args[1] + done * sizeof(struct mmsghdr);
        Result sent = send_one_of_many(network, call, &socket, address, &went_whole);

        /* Once some have gone, the caller sends the rest anew, and it is that call which asks or fails. */
        if (!result_succeeded(sent))
            return done > 0 ? result_of(done) : sent;
        if (!went_whole)
            return result_of(done + 1);
    }
    return result_of(count);
}
