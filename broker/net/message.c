#include "broker/net/message.h"

#include <string.h>
#include <sys/uio.h>

enum { MAX_CONTROL = 128 * 1024, MAX_PASSED = 253 };

#define ADDRESS(pointer) ((guint64)(guintptr)(pointer))

void message_clear(Message *message) {
    g_free(message->pieces);
}

int message_read(const Call *call, guint64 address, Message *message) {
    int r = call_read(call, address, &message->remote, sizeof message->remote);
    size_t count = message->remote.msg_iovlen;
    if (r != 0 || count > UIO_MAXIOV)
        return r ?: -EMSGSIZE;
    message->pieces = g_new0(struct iovec, count);
    r = call_read(call, ADDRESS(message->remote.msg_iov), message->pieces, count * sizeof *message->pieces);
    for (size_t i = 0; r == 0 && i < count; i++) {
        if (message->pieces[i].iov_len > G_MAXSSIZE)
            return -EINVAL;
        message->size = MIN(message->size + message->pieces[i].iov_len, G_MAXINT);
    }
    return r;
}

void message_of_buffer(Message *message, guint64 buffer, size_t size, guint64 name, socklen_t name_length) {
    *message = (Message){.remote = {.msg_name = (void *)(guintptr)name, .msg_namelen = name_length, .msg_iovlen = 1},
                         .size = MIN(size, G_MAXINT)};
    message->pieces = g_memdup2(&(struct iovec){(void *)(guintptr)buffer, size}, sizeof(struct iovec));
}

bool message_has_name(const Message *message) {
    return message->remote.msg_name && message->remote.msg_namelen;
}

static int copy(const Call *call, const Message *message, size_t offset, char *buffer, size_t size, bool to_caller) {
    int r = 0;
    for (const struct iovec *piece = message->pieces; r == 0 && size > 0; piece++) {
        size_t skipped = MIN(offset, piece->iov_len), step = MIN(size, piece->iov_len - skipped);
        guint64 address = ADDRESS(piece->iov_base) + skipped;
        r = to_caller ? call_write(call, address, buffer, step) : call_read(call, address, buffer, step);
        offset -= skipped;
        buffer += step;
        size -= step;
    }
    return r;
}

int message_gather(const Call *call, const Message *message, size_t offset, char *buffer, size_t size) {
    return copy(call, message, offset, buffer, size, false);
}

int message_scatter(const Call *call, const Message *message, const char *buffer, size_t size) {
    return copy(call, message, 0, (char *)buffer, size, true);
}

static int translate(Call *call, struct cmsghdr *header, GArray *fds) {
    size_t size = header->cmsg_len - CMSG_LEN(0);
    if (header->cmsg_level != SOL_SOCKET)
        return 0;
    /* The kernel accepts only the sender's own process ID, and the sender is the broker. */
    if (header->cmsg_type == SCM_CREDENTIALS && size == sizeof(struct ucred))
        ((struct ucred *)CMSG_DATA(header))->pid = getpid();
    int *numbers = (int *)CMSG_DATA(header);
    for (size_t i = 0; header->cmsg_type == SCM_RIGHTS && i < size / sizeof(int); i++) {
        if (fds->len == MAX_PASSED || numbers[i] < 0)
            return numbers[i] < 0 ? -EBADF : -EINVAL;
        if ((numbers[i] = call_take_fd(call, numbers[i])) < 0)
            return numbers[i];
        g_array_append_val(fds, numbers[i]);
    }
    return 0;
}

/* Only what was parsed here goes on: a header that the kernel alone saw would pass the broker's descriptors. */
int message_control(Call *call, const Message *message, GByteArray *control, GArray *fds) {
    size_t size = message->remote.msg_controllen;
    if (size > MAX_CONTROL)
        return -ENOBUFS;
    g_autofree guint8 *given = g_malloc0(CMSG_ALIGN(size));
    int r = call_read(call, ADDRESS(message->remote.msg_control), given, size);
    for (size_t at = 0; r == 0 && at + sizeof(struct cmsghdr) <= size;) {
        struct cmsghdr *header = (struct cmsghdr *)(given + at);
        if (header->cmsg_len < sizeof *header || header->cmsg_len > size - at)
            return -EINVAL;
        r = translate(call, header, fds);
        g_byte_array_append(control, given + at, CMSG_ALIGN(header->cmsg_len));
        at += CMSG_ALIGN(header->cmsg_len);
    }
    return r;
}
