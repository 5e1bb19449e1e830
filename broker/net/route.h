/* Has the judge say where a connect or a datagram may go, and gives the addresses that the broker is to use for it. */
#pragma once

#include "broker/net/network.h"

enum { MAX_ROUTE = 8 };

/* It is to a destination what a Judged is to a file: the broker connects and sends to nothing else. */
typedef struct {
    Endpoint endpoints[MAX_ROUTE]; /* to be tried in turn */
    size_t count;
    Target file; /* a unix socket's, whose pin the endpoint names */
} Route;

#define ROUTE_INIT ((Route){.file = TARGET_INIT})

static inline void route_clear(Route *route) {
    target_clear(&route->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Route, route_clear)

typedef enum { ROUTE_CONNECT, ROUTE_SEND } RouteUse;

Result route_find(const Network *network, Call *call, const Socket *socket, const Endpoint *asked, RouteUse use,
                  Route *route);

/* For a TCP connection that has been allowed: the allowed IPv4 addresses of the same name, if any. It never asks. */
void route_find_others(const Network *network, Call *call, const Address *address, guint16 port, Route *route);
