/*
 * Keeps a socket on the wildcard address to this computer, while getsockname() goes on showing the wildcard.
 *
 * A TCP socket is tied to the loopback device, which only a privileged process can undo. That would not do for UDP,
 * where a disconnect unties it, and where it could no longer be a client of another host. So a UDP socket gets a socket
 * filter, which the run is not let to change.
 *
 * The functions that return an int give 0 or a negative errno.
 */
#pragma once

#include "broker/net/socket.h"

/* False for a TCP socket that the run has tied to another device. */
bool loopback_only_is_possible(const Socket *socket);

int loopback_only_apply(const Socket *socket);

/* These let more datagrams through a UDP socket's filter. They do nothing to a socket that has none. */
int loopback_only_admit_peer(const Socket *socket, const Address *peer);
int loopback_only_open_port(const Socket *socket, guint16 port);

/* Lets no more datagrams through, not even those of this computer. */
int loopback_only_shut(const Socket *socket);
