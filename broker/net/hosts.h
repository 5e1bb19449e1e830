/* Judges an IPv4 or IPv6 destination by the host name that it stands for. */
#pragma once

#include "broker/net/route.h"

/* The route comes with the caller's own endpoint, which may be replaced. */
int hosts_route(Call *call, const Socket *socket, RouteUse use, Route *route);
