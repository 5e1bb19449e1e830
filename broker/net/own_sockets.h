/* The sockets that the run itself has bound. Any thread may use it. */
#pragma once

#include "broker/net/socket.h"

typedef struct OwnSockets OwnSockets;

OwnSockets *own_sockets_new(void);

void own_sockets_add(OwnSockets *own, const Socket *socket);

/*
 * These bracket a bind to a port of the run's choosing. It counts from before the call, so that no other thread finds
 * the socket with that port and takes it for the kernel's choice.
 */
void own_sockets_begin_choosing_port(OwnSockets *own, const Socket *socket);
void own_sockets_fail_choosing_port(OwnSockets *own, const Socket *socket);

/* Whether the run has always left the choice of the socket's port to the kernel. */
bool own_sockets_has_any_port(OwnSockets *own, const Socket *socket);

/* Whether a socket has connected or sent since it was added. */
void own_sockets_note_sending(OwnSockets *own, const Socket *socket);
bool own_sockets_has_sent(OwnSockets *own, gsize inode);

/* Who would be reached at this moment. Where the kernel does not say, it is somebody else. */
Owner own_sockets_owner_of_port(OwnSockets *own, int type, const Address *address, guint16 port);
Owner own_sockets_owner_of_abstract(OwnSockets *own, int type, const char *name);
