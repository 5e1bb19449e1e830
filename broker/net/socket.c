#include "broker/net/socket.h"

#include "broker/call/hold.h"

#include <fcntl.h>
#include <sys/stat.h>

static int read_option(int fd, int option, int *value) {
    socklen_t size = sizeof *value;
    return negative_errno(getsockopt(fd, SOL_SOCKET, option, value, &size));
}

int socket_take(Call *call, int fd, Socket *socket) {
    if (fd < 0)
        return -EBADF;

    int taken = call_take_fd(call, fd);
    if (taken < 0)
        return taken;
    socket->fd = taken;

    int r = read_option(socket->fd, SO_DOMAIN, &socket->domain);
    if (r < 0)
        return r;
    return read_option(socket->fd, SO_TYPE, &socket->type);
}

bool socket_is_internet(const Socket *socket) {
    return socket->domain == AF_INET || socket->domain == AF_INET6;
}

bool socket_is_ipv6_only(const Socket *socket) {
    int only = 0;
    socklen_t size = sizeof only;
    getsockopt(socket->fd, IPPROTO_IPV6, IPV6_V6ONLY, &only, &size);
    return only;
}

bool socket_has_option(const Socket *socket, int option) {
    int value = 0;
    read_option(socket->fd, option, &value);
    return value;
}

int socket_device(const Socket *socket) {
    int index;
    int r = read_option(socket->fd, SO_BINDTOIFINDEX, &index);
    return r < 0 ? r : index;
}

gsize socket_inode(const Socket *socket) {
    struct stat st;
    if (fstat(socket->fd, &st) < 0)
        return 0;
    return st.st_ino;
}

guint64 socket_cookie(int fd) {
    guint64 cookie = 0;
    socklen_t size = sizeof cookie;
    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size);
    return cookie;
}

Endpoint socket_own_endpoint(int fd) {
    Endpoint own = {.length = sizeof(struct sockaddr_storage)};
    getsockname(fd, &own.any, &own.length);
    return own;
}

bool socket_blocks(int fd) {
    return !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

long socket_perform(const Call *call, int fd, long (*operation)(void *data), void *data) {
    if (!socket_blocks(fd))
        return operation(data);
    return hold_blocking(call, operation, data);
}

typedef struct {
    int fd;
    const Endpoint *endpoint;
} Attempt;

static long try_connect(void *data) {
    const Attempt *attempt = data;
    return negative_errno(connect(attempt->fd, &attempt->endpoint->any, attempt->endpoint->length));
}

long socket_connect(const Call *call, int fd, const Endpoint *endpoint) {
    return socket_perform(call, fd, try_connect, &(Attempt){fd, endpoint});
}
