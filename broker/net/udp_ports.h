/*
 * Tells a UDP server from a client. Both bind the wildcard address, and resolvers pick a random port themselves, so the
 * bind does not show which it is. It is let through, for this computer only. A socket that then sends is a client, and
 * hears those that it sends to. One that only waits is a server, and the user is asked about it.
 */
#pragma once

#include "broker/net/listening.h"

/* Whether the socket has been set up as only a server's is. */
bool udp_ports_is_server(const Socket *socket);

/* For a bind that has just given a socket its port: asks in a moment, unless the socket sends or is closed first. */
void udp_ports_watch(const Network *network, const Call *call, const Socket *socket, const Listening *listening);

/* For a socket that is allowed to send there, and about to. Returns 0 or a negative errno. */
int udp_ports_note_sending(const Network *network, const Socket *socket, const Endpoint *destination);
