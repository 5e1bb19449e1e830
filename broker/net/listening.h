/* Has the judge say who may reach a port of the run, the network or this computer only, and sets the socket up so. */
#pragma once

#include "broker/net/network.h"

/* A socket that is about to listen. */
typedef struct {
    Address address;
    guint16 port;       /* 0 stands for any that the kernel picks */
    bool may_be_client; /* see Facts */
    bool is_unattended; /* likewise */
    bool is_local;      /* it has been kept to this computer */
} Listening;

/* Asks the user if need be. On success the socket may listen, or for UDP be bound. */
Result listening_prepare(const Network *network, Call *call, const Socket *socket, Listening *listening);

/* The same, but it leaves any asking to the dispatcher. */
Result listening_judge(const Network *network, Call *call, const Socket *socket, Listening *listening);

/* Tells the user, once in a run, that a port is kept to this computer with nobody asked. */
void listening_say_unattended(const Asker *asker, guint16 port);
