/* Socket addresses. */
#pragma once

#include "broker/call/call.h"
#include "policy/rules/net.h"

#include <sys/socket.h>
#include <sys/un.h>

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

#define ENDPOINT_PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

int endpoint_read(const Call *call, guint64 address, int length, Endpoint *endpoint);

/* Fails, with the kernel's errno, for what is no IPv4 or IPv6 address. */
int endpoint_split(const Endpoint *endpoint, Address *address, guint16 *port);

/* False if a socket of that domain cannot reach the address. */
bool endpoint_make(int domain, const Address *address, guint16 port, Endpoint *endpoint);

/* The address that leads to a pinned unix socket's file. */
Endpoint endpoint_of_pin(int pin);

/* An abstract socket's target, with "@" for each NUL; NULL if the unix endpoint has a path or no name. */
char *endpoint_abstract_name(const Endpoint *endpoint);
