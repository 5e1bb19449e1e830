/* A run's socket as the broker holds it, and socket addresses. */
#pragma once

#include "broker/call/call.h"
#include "policy/rules/net.h"

#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    int fd; /* a duplicate of the caller's */
    int domain, type;
} Socket;

#define SOCKET_INIT                                                                                                    \
    { .fd = -1 }

static inline void socket_clear(Socket *socket) {
    fd_clear(&socket->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Socket, socket_clear)

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_storage) + 1]; /* with room for a path's NUL */
    };
    socklen_t length;
} Endpoint;

int socket_take(Call *call, int fd, Socket *socket);
bool socket_is_internet(const Socket *socket);
guint64 socket_cookie(int fd);
Endpoint socket_own_endpoint(const Socket *socket);

/* Makes a system call on the socket, as a held call if the socket blocks. */
long socket_perform(const Call *call, const Socket *socket, long (*operation)(void *data), void *data);

int endpoint_read(const Call *call, guint64 address, int length, Endpoint *endpoint);

/* Fails, with the kernel's errno, for what is no IPv4 or IPv6 address. */
int endpoint_split(const Endpoint *endpoint, Address *address, guint16 *port);

/* False if a socket of that domain cannot reach the address. */
bool endpoint_make(int domain, const Address *address, guint16 port, Endpoint *endpoint);

/* The address that leads to a pinned unix socket's file. */
Endpoint endpoint_of_pin(int pin);
