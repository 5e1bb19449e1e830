/*
 * Answers the run's DNS queries on a loopback port. An allowed name gets its real addresses. Any other gets
 * placeholders at once, so no query for it leaves the machine and no resolver times out behind a prompt.
 */
#pragma once

#include "broker/client/grant_cache.h"
#include "broker/net/names.h"
#include "broker/net/socket.h"

typedef struct Nameserver Nameserver;

/* It gets a port and a thread only when the first socket is redirected. */
Nameserver *nameserver_new(const Subject *subject, GrantCache *grants, Names *names);

/* Points a UDP socket's `destination`, which is some server's port 53, here instead. */
int nameserver_redirect(Nameserver *server, const Socket *socket, Endpoint *destination);

/* Whether the socket was redirected. If so, `intended` gets the server that it believes it talks to. */
bool nameserver_serves(Nameserver *server, int fd, Endpoint *intended);

bool nameserver_is_at(const Nameserver *server, const Endpoint *source);
