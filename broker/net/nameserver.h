/*
 * Answers the run's DNS queries on a loopback port. An allowed name gets its real addresses. Any other gets
 * placeholders at once, so no query for it leaves the machine and no resolver times out behind a prompt.
 */
#pragma once

#include "broker/net/endpoint.h"

/* What a run reads as /etc/resolv.conf. With a search list, a prompt would name a host that nobody asked for. */
#define NAMESERVER_CONFIGURATION "nameserver 127.0.0.1\n"

typedef struct Nameserver Nameserver;

Nameserver *nameserver_new(const Broker *broker);

/* Points a UDP socket's `destination`, which is some server's port 53, here instead. */
int nameserver_redirect(Nameserver *server, const Socket *socket, Endpoint *destination);

/* Whether the socket was redirected. If so, `intended` gets the server that it believes it talks to. */
bool nameserver_serves(Nameserver *server, int fd, Endpoint *intended);

bool nameserver_is_at(const Nameserver *server, const Endpoint *source);
