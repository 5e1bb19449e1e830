/* A broker's connection, as the daemon holds it. */
#pragma once

#include "base/queue.h"
#include "protocol/wire.h"

typedef struct Peer {
    pid_t pid;
    GByteArray *received;
    Queue to_send; /* A broker that is stopped must not stall the daemon. */
} Peer;

/* A frame, for `Reply` or with the serial number 0. */
void peer_send(Peer *peer, guint32 serial, const char *name, GVariant *tuple);

/* Where the answer to a broker's call goes. It is good for as long as the run is. */
typedef struct {
    Peer *peer;
    guint32 serial;
} Reply;

void reply_send(Reply reply, const char *name, GVariant *tuple);
