/*
 * recvfrom with an address, and recvmsg. A resolver checks where its reply came from, so on a socket that was
 * redirected to the broker's name server, that is put right. Receiving gains a run nothing, so all else is left to the
 * kernel.
 */
#include "broker/net/message.h"
#include "broker/net/network.h"

enum { MAX_DATAGRAM = 65536 };

typedef struct {
    int fd;
    int flags;
    Endpoint intended; /* the server that the caller believes it talks to */
    Endpoint source;
    struct msghdr header;
} Receiving;

static void receiving_clear(Receiving *receiving) {
    fd_clear(&receiving->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receiving, receiving_clear)

static bool take_resolvers_socket(const Network *network, Call *call, Receiving *receiving) {
    int fd = (int)call->args[0];
    if (fd < 0)
        return false;

    receiving->fd = call_take_fd(call, fd);
    return nameserver_serves(network->nameserver, receiving->fd, &receiving->intended);
}

static long try_receive(void *data) {
    Receiving *receiving = data;
    return negative_errno(recvmsg(receiving->fd, &receiving->header, receiving->flags));
}

static int write_source(const Call *call, const Message *message, const Endpoint *source, guint64 length_address) {
    size_t size = MIN(source->length, message->remote.msg_namelen);
    int r = call_write(call, (guintptr)message->remote.msg_name, source->bytes, size);
    if (r < 0)
        return r;
    return call_write(call, length_address, &source->length, sizeof source->length);
}

static long receive(const Network *network, Call *call, Receiving *receiving, const Message *message,
                    guint64 length_address) {
    size_t size = MIN(message->size, MAX_DATAGRAM);
    g_autofree char *buffer = g_malloc(size);
    struct iovec whole = {buffer, size};
    Endpoint *source = &receiving->source;
    receiving->header = (struct msghdr){
        .msg_name = &source->any,
        .msg_namelen = sizeof(struct sockaddr_storage),
        .msg_iov = &whole,
        .msg_iovlen = 1,
    };

    long received = socket_perform(call, receiving->fd, try_receive, receiving);
    receiving->header.msg_iov = NULL;
    if (received < 0)
        return received;

    source->length = receiving->header.msg_namelen;
    if (nameserver_is_at(network->nameserver, source))
        *source = receiving->intended;

    int r = message_scatter(call, message, buffer, MIN((size_t)received, size));
    if (r < 0)
        return r;

    r = write_source(call, message, source, length_address);
    return r < 0 ? r : received;
}

Result handle_recvfrom(const Network *network, Call *call) {
    g_auto(Receiving) receiving = {.fd = -1, .flags = (int)call->args[3]};
    if (!take_resolvers_socket(network, call, &receiving))
        return result_continue();

    guint64 length_address = call->args[5];
    socklen_t room;
    if (call_read(call, length_address, &room, sizeof room) < 0)
        return result_continue();

    g_auto(Message) message = {0};
    message_of_buffer(&message, call->args[1], call->args[2], call->args[4], room);
    return result_of(receive(network, call, &receiving, &message, length_address));
}

/* No control messages are passed on. */
static int finish_header(const Call *call, guint64 header, int flags) {
    size_t control_length = 0;
    int r = call_write(call, header + offsetof(struct msghdr, msg_controllen), &control_length, sizeof control_length);
    if (r < 0)
        return r;
    return call_write(call, header + offsetof(struct msghdr, msg_flags), &flags, sizeof flags);
}

Result handle_recvmsg(const Network *network, Call *call) {
    g_auto(Receiving) receiving = {.fd = -1, .flags = (int)call->args[2]};
    if (!take_resolvers_socket(network, call, &receiving))
        return result_continue();

    guint64 header = call->args[1];
    g_auto(Message) message = {0};
    if (message_read(call, header, &message) < 0 || !message_has_name(&message))
        return result_continue();

    long received = receive(network, call, &receiving, &message, header + offsetof(struct msghdr, msg_namelen));
    if (received < 0)
        return result_of(received);

    int r = finish_header(call, header, receiving.header.msg_flags);
    return result_of(r < 0 ? r : received);
}
