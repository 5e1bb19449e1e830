/* Makes a TCP connection to whichever of a host's addresses answers first, as in RFC 8305. */
#pragma once

#include "base/base.h"

#include <sys/socket.h>

typedef struct Dial Dial;

Dial *dial_new(void);
void dial_free(Dial *dial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dial, dial_free)

/* The judge must have allowed the address. */
void dial_add(Dial *dial, const struct sockaddr *address, socklen_t length);

/* 0 once there is a connection; or a negative errno, which without `waits` may be -EINPROGRESS, and with it -EINTR. */
int dial_advance(Dial *dial, bool waits);

/* Waits for the connection, and returns its socket, which does not block; or a negative errno. Then it starts over. */
int dial_take(Dial *dial);

/* Sends each write at once, as a relay has to, and notices a peer that has vanished. */
void dial_tune(int fd);
