/* recvfrom with an address, and recvmsg. A resolver checks where its reply came from, so that is put right. */
#include "broker/net/message.h"
#include "broker/net/nameserver.h"
#include "broker/trap/handlers.h"

enum { MAX_DATAGRAM = 65536 };

typedef struct {
    Socket socket;
    Endpoint intended, source;
    int flags;
    struct msghdr header;
} Receiving;

static void receiving_clear(Receiving *receiving) {
    socket_clear(&receiving->socket);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receiving, receiving_clear)

/* Receiving gains nothing, so any other socket is left to the kernel. */
static bool is_dns(Call *call, Receiving *receiving) {
    int fd = (int)call->args[0];
    receiving->socket.fd = fd < 0 ? -1 : call_take_fd(call, fd);
    return nameserver_serves(call->broker->nameserver, receiving->socket.fd, &receiving->intended);
}

static long try_receive(void *data) {
    Receiving *receiving = data;
    return negative_errno(recvmsg(receiving->socket.fd, &receiving->header, receiving->flags));
}

static long receive(Call *call, Receiving *receiving, const Message *message, guint64 length_address) {
    size_t size = MIN(message->size, MAX_DATAGRAM);
    g_autofree char *buffer = g_malloc(size);
    Endpoint *source = &receiving->source;
    struct iovec whole = {buffer, size};
    receiving->header = (struct msghdr){
        .msg_name = &source->any, .msg_namelen = sizeof(struct sockaddr_storage), .msg_iov = &whole, .msg_iovlen = 1};
    long received = socket_perform(call, &receiving->socket, try_receive, receiving);
    receiving->header.msg_iov = NULL;
    if (received < 0)
        return received;

    source->length = receiving->header.msg_namelen;
    if (nameserver_is_at(call->broker->nameserver, source))
        *source = receiving->intended;
    return message_scatter(call, message, buffer, MIN((size_t)received, size))
               ?: call_write(call, (guintptr)message->remote.msg_name, source->bytes, MIN(source->length, message->remote.msg_namelen))
               ?: call_write(call, length_address, &source->length, sizeof source->length) ?: received;
}

long handle_recvfrom(Call *call) {
    g_auto(Receiving) receiving = {.socket = SOCKET_INIT, .flags = (int)call->args[3]};
    g_auto(Message) message = {0};
    socklen_t room;
    if (!is_dns(call, &receiving) || call_read(call, call->args[5], &room, sizeof room) < 0)
        return CALL_CONTINUE;
    message_of_buffer(&message, call->args[1], call->args[2], call->args[4], room);
    return receive(call, &receiving, &message, call->args[5]);
}

long handle_recvmsg(Call *call) {
    g_auto(Receiving) receiving = {.socket = SOCKET_INIT, .flags = (int)call->args[2]};
    g_auto(Message) message = {0};
    guint64 header = call->args[1];
    if (!is_dns(call, &receiving) || message_read(call, header, &message) < 0 || !message_has_name(&message))
        return CALL_CONTINUE;
    long r = receive(call, &receiving, &message, header + offsetof(struct msghdr, msg_namelen));
    if (r < 0)
        return r;
    return call_write(call, header + offsetof(struct msghdr, msg_controllen), &(size_t){0}, sizeof(size_t))
               ?: call_write(call, header + offsetof(struct msghdr, msg_flags), &receiving.header.msg_flags, sizeof(int)) ?: r;
}
