/* A broker's connection, as far as sending goes. */
#pragma once

#include "base/queue.h"
#include "protocol/wire.h"

typedef struct {
    pid_t pid;     /* 0 for a broker outside the daemon's PID namespace */
    Queue to_send; /* A broker that is stopped must not stall the daemon. */
} Peer;

/* Sends a frame. `serial` is that of the call which it answers, or 0. `tuple` is as for wire_encode(). */
void peer_send(Peer *peer, guint32 serial, const char *name, GVariant *tuple);
