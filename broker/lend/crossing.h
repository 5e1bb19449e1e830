/* A connection that a run is making, and that the judge has allowed. */
#pragma once

#include "policy/rules/net.h"

typedef struct {
    Address address;
    guint16 port;
    GStrv hosts; /* all that the address stands for, as network targets without a port */
    bool is_proxy;
} Crossing;
