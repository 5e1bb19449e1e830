/*
 * Answers the run's DNS queries on a loopback port. An allowed name gets its real addresses. Any other gets
 * placeholders at once, so no query for it leaves the machine and no resolver times out behind a prompt. A
 * query for which a placeholder is of no use waits for a prompt instead.
 */
#pragma once

#include "broker/judge/asking.h"
#include "broker/net/names.h"
#include "broker/net/socket.h"

typedef struct Nameserver Nameserver;

/* It gets a port and a thread only when the first socket is redirected. */
Nameserver *nameserver_new(const Asker *asker, Names *names, bool asks_at_lookup);

/* Points a UDP socket's `destination`, which is some server's port 53, here instead. `tid` is the caller. */
int nameserver_redirect(Nameserver *server, pid_t tid, const Socket *socket, Endpoint *destination);

/* Whether the socket was redirected. If so, `intended` gets the server that it believes it talks to. */
bool nameserver_serves(Nameserver *server, int fd, Endpoint *intended);

bool nameserver_is_at(const Nameserver *server, const Endpoint *source);
