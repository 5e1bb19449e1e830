/*
 * Leads a connection to the lender, if it may be one to a host with a bound secret. The broker connects to the host in
 * the caller's place, and connects the caller's socket to a loopback port that exists only for that.
 */
#pragma once

#include "broker/net/route.h"

/* False if the connection is to be made as usual. Otherwise `*result` is the call's. */
bool divert_to_lender(const Network *network, Call *call, const Socket *socket, const Endpoint *asked,
                      const Route *route, Result *result);
