/* A run's socket, as the broker holds it. */
#pragma once

#include "broker/net/endpoint.h"

typedef struct {
    int fd; /* a duplicate of the caller's */
    int domain;
    int type;
} Socket;

#define SOCKET_INIT ((Socket){.fd = -1})

static inline void socket_clear(Socket *socket) {
    fd_clear(&socket->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Socket, socket_clear)

int socket_take(Call *call, int fd, Socket *socket);
bool socket_is_internet(const Socket *socket);
bool socket_is_ipv6_only(const Socket *socket);

/* Whether a flag of the level SOL_SOCKET is set. */
bool socket_has_option(const Socket *socket, int option);

/* The index of the device that the socket is tied to, 0 for none, or a negative errno. */
int socket_device(const Socket *socket);

/* The number by which the kernel's tables of sockets know it, or 0. */
gsize socket_inode(const Socket *socket);

/* A number that the kernel gives to no other socket, or 0. */
guint64 socket_cookie(int fd);

/* The address that a socket is bound to; all zeros if it is no socket. */
Endpoint socket_own_endpoint(int fd);

bool socket_blocks(int fd);

/* Makes a system call on the socket, as a held call if the socket blocks. */
long socket_perform(const Call *call, int fd, long (*operation)(void *data), void *data);

/* The same for connect. */
long socket_connect(const Call *call, int fd, const Endpoint *endpoint);
