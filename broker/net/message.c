#include "broker/net/message.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/uio.h>

enum { MAX_CONTROL = 128 * 1024, MAX_PASSED_FDS = 253 };

static guint64 address_of(const void *remote_pointer) {
    return (guintptr)remote_pointer;
}

void message_clear(Message *message) {
    g_free(message->pieces);
}

int message_read(const Call *call, guint64 address, Message *message) {
    int r = call_read(call, address, &message->remote, sizeof message->remote);
    if (r < 0)
        return r;

    size_t count = message->remote.msg_iovlen;
    if (count > UIO_MAXIOV)
        return -EMSGSIZE;

    message->pieces = g_new0(struct iovec, count);
    r = call_read(call, address_of(message->remote.msg_iov), message->pieces, count * sizeof *message->pieces);
    if (r < 0)
        return r;

    for (size_t i = 0; i < count; i++) {
        if (message->pieces[i].iov_len > G_MAXSSIZE)
            return -EINVAL;
        message->size = MIN(message->size + message->pieces[i].iov_len, G_MAXINT);
    }
    return 0;
}

void message_of_buffer(Message *message, guint64 buffer, size_t size, guint64 name, socklen_t name_length) {
    struct iovec piece = {(void *)(guintptr)buffer, size};
    *message = (Message){
        .remote = {.msg_name = (void *)(guintptr)name, .msg_namelen = name_length, .msg_iovlen = 1},
        .pieces = g_memdup2(&piece, sizeof piece),
        .size = MIN(size, G_MAXINT),
    };
}

bool message_has_name(const Message *message) {
    return message->remote.msg_name && message->remote.msg_namelen;
}

typedef enum { FROM_CALLER, TO_CALLER } Direction;

static int copy_pieces(const Call *call, const Message *message, size_t offset, char *buffer, size_t size,
                       Direction direction) {
    for (const struct iovec *piece = message->pieces; size > 0; piece++) {
        size_t skipped = MIN(offset, piece->iov_len);
        size_t step = MIN(size, piece->iov_len - skipped);
        guint64 address = address_of(piece->iov_base) + skipped;
        int r =
            direction == TO_CALLER ? call_write(call, address, buffer, step) : call_read(call, address, buffer, step);
        if (r < 0)
            return r;

        offset -= skipped;
        buffer += step;
        size -= step;
    }
    return 0;
}

int message_gather(const Call *call, const Message *message, size_t offset, char *buffer, size_t size) {
    return copy_pieces(call, message, offset, buffer, size, FROM_CALLER);
}

int message_scatter(const Call *call, const Message *message, const char *buffer, size_t size) {
    return copy_pieces(call, message, 0, (char *)buffer, size, TO_CALLER);
}

static int translate_fds(Call *call, int *numbers, size_t count, GArray *fds) {
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < 0)
            return -EBADF;
        if (fds->len == MAX_PASSED_FDS)
            return -EINVAL;

        int fd = call_take_fd(call, numbers[i]);
        if (fd < 0)
            return fd;

        numbers[i] = fd;
        g_array_append_val(fds, fd);
    }
    return 0;
}

/* A source route sends a packet to another host first, and older kernels take one from any user. */
static bool may_carry_route(const struct cmsghdr *header) {
    if (header->cmsg_level == IPPROTO_IP)
        return header->cmsg_type == IP_RETOPTS;
    if (header->cmsg_level == IPPROTO_IPV6)
        return header->cmsg_type == IPV6_RTHDR || header->cmsg_type == IPV6_2292RTHDR;
    return false;
}

/* Makes one control message mean, when the broker sends it, what it meant to the caller. */
static int translate(Call *call, struct cmsghdr *header, GArray *fds) {
    size_t size = header->cmsg_len - CMSG_LEN(0);
    if (may_carry_route(header))
        return -EPERM;
    if (header->cmsg_level != SOL_SOCKET)
        return 0;
    if (header->cmsg_type == SCM_RIGHTS)
        return translate_fds(call, (int *)CMSG_DATA(header), size / sizeof(int), fds);

    /* The kernel accepts only the sender's own process ID, and the sender is the broker. */
    if (header->cmsg_type == SCM_CREDENTIALS && size == sizeof(struct ucred))
        ((struct ucred *)CMSG_DATA(header))->pid = getpid();
    return 0;
}

/* Only what was parsed here goes on: a header that the kernel alone saw would pass the broker's descriptors. */
int message_control(Call *call, const Message *message, GByteArray *control, GArray *fds) {
    size_t size = message->remote.msg_controllen;
    if (size > MAX_CONTROL)
        return -ENOBUFS;

    g_autofree guint8 *given = g_malloc0(CMSG_ALIGN(size));
    int r = call_read(call, address_of(message->remote.msg_control), given, size);
    if (r < 0)
        return r;

    size_t at = 0;
    while (at + sizeof(struct cmsghdr) <= size) {
        struct cmsghdr *header = (struct cmsghdr *)(given + at);
        if (header->cmsg_len < sizeof *header || header->cmsg_len > size - at)
            return -EINVAL;

        r = translate(call, header, fds);
        if (r < 0)
            return r;

        g_byte_array_append(control, given + at, CMSG_ALIGN(header->cmsg_len));
        at += CMSG_ALIGN(header->cmsg_len);
    }
    return 0;
}
