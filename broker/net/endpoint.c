#include "broker/net/endpoint.h"

#include "base/path.h"
#include "broker/call/hold.h"

#include <fcntl.h>

int socket_take(Call *call, int fd, Socket *socket) {
    socklen_t size = sizeof(int);
    if (fd < 0 || (socket->fd = call_take_fd(call, fd)) < 0)
        return fd < 0 ? -EBADF : socket->fd;
    return negative_errno(getsockopt(socket->fd, SOL_SOCKET, SO_DOMAIN, &socket->domain, &size))
               ?: negative_errno(getsockopt(socket->fd, SOL_SOCKET, SO_TYPE, &socket->type, &size));
}

bool socket_is_internet(const Socket *socket) {
    return socket->domain == AF_INET || socket->domain == AF_INET6;
}

guint64 socket_cookie(int fd) {
    guint64 cookie = 0;
    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

Endpoint socket_own_endpoint(const Socket *socket) {
    Endpoint own = {.length = sizeof(struct sockaddr_storage)};
    getsockname(socket->fd, &own.any, &own.length);
    return own;
}

long socket_perform(const Call *call, const Socket *socket, long (*operation)(void *data), void *data) {
    return fcntl(socket->fd, F_GETFL) & O_NONBLOCK ? operation(data) : hold_blocking(call, operation, data);
}

int endpoint_read(const Call *call, guint64 address, int length, Endpoint *endpoint) {
    *endpoint = (Endpoint){.bytes = "", .length = length};
    return endpoint->length > sizeof(struct sockaddr_storage) ? -EINVAL
                                                              : call_read(call, address, endpoint->bytes, length);
}

int endpoint_split(const Endpoint *endpoint, Address *address, guint16 *port) {
    bool is_ipv4 = endpoint->any.sa_family == AF_INET;
    if (endpoint->length < (is_ipv4 || endpoint->any.sa_family != AF_INET6
                                ? sizeof endpoint->ipv4
                                : offsetof(struct sockaddr_in6, sin6_scope_id)))
        return -EINVAL;
    if (!is_ipv4 && endpoint->any.sa_family != AF_INET6)
        return -EAFNOSUPPORT;
    *address = is_ipv4 ? address_from_ipv4(&endpoint->ipv4.sin_addr) : endpoint->ipv6.sin6_addr;
    *port = ntohs(is_ipv4 ? endpoint->ipv4.sin_port : endpoint->ipv6.sin6_port);
    return 0;
}

bool endpoint_make(int domain, const Address *address, guint16 port, Endpoint *endpoint) {
    if (domain == AF_INET6)
        *endpoint = (Endpoint){.ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = *address},
                               .length = sizeof endpoint->ipv6};
    else
        *endpoint =
            (Endpoint){.ipv4 = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {address->s6_addr32[3]}},
                       .length = sizeof endpoint->ipv4};
    return domain == AF_INET6 || IN6_IS_ADDR_V4MAPPED(address);
}

Endpoint endpoint_of_pin(int pin) {
    Endpoint endpoint = {.local.sun_family = AF_UNIX, .length = sizeof endpoint.local};
    g_strlcpy(endpoint.local.sun_path, path_of_fd(pin).text, sizeof endpoint.local.sun_path);
    return endpoint;
}
