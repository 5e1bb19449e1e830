/* The sockets that the run itself has bound. Any thread may use it. */
#pragma once

#include "broker/net/socket.h"

typedef struct OwnSockets OwnSockets;

OwnSockets *own_sockets_new(void);

/* `any_port` notes that the run left the choice of port to the kernel. */
void own_sockets_add(OwnSockets *own, const Socket *socket, bool any_port);
bool own_sockets_has_any_port(OwnSockets *own, const Socket *socket);

/* The file that a unix bind has just made. */
void own_sockets_add_file(OwnSockets *own, int directory, const char *name);

/* Who would be reached at this moment. Where the kernel does not say, it is somebody else. */
Owner own_sockets_owner_of_port(OwnSockets *own, int type, const Address *address, guint16 port);
Owner own_sockets_owner_of_file(OwnSockets *own, int pin);
Owner own_sockets_owner_of_abstract(OwnSockets *own, int type, const char *name);
