/* The sockets that the run itself has bound, and to which it may connect with nobody asked. */
#pragma once

#include "broker/net/endpoint.h"

typedef struct Owned Owned;

typedef enum { OWNER_NOBODY, OWNER_RUN, OWNER_OTHER } Owner;

Owned *owned_new(void);

/* `any_port` notes that the run left the choice of port to the kernel. */
void owned_add(Owned *owned, const Socket *socket, bool any_port);
bool owned_has_any_port(Owned *owned, const Socket *socket);

/* The file that a unix bind has just made. */
void owned_add_file(Owned *owned, int directory, const char *name);

/* Who would be reached at this moment. Where the kernel does not say, it is somebody else. */
Owner owned_port(Owned *owned, int type, const Address *address, guint16 port);
Owner owned_file(Owned *owned, int pin);
Owner owned_abstract(Owned *owned, int type, const char *name);
