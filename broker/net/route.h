/* Judges where a connect or a datagram is going, and gives the addresses that the broker is to use for it. */
#pragma once

#include "broker/net/endpoint.h"

enum { MAX_ROUTE = 8 };

typedef struct {
    Endpoint endpoints[MAX_ROUTE]; /* to be tried in turn */
    size_t count;
    int pin; /* of a unix socket's file, which the endpoint names */
} Route;

#define ROUTE_INIT                                                                                                     \
    { .pin = -1 }

static inline void route_clear(Route *route) {
    fd_clear(&route->pin);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Route, route_clear)

typedef enum { ROUTE_CONNECT, ROUTE_SEND } RouteUse;

/* Returns as the checks of access.h do. */
int route_find(Call *call, const Socket *socket, const Endpoint *asked, RouteUse use, Route *route);

/* An abstract socket's target, with "@" for each NUL; NULL if the endpoint has a path or no name. */
char *route_abstract_name(const Endpoint *endpoint);
