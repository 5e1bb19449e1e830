/* The calls that no run may make, and that programs cannot do without. They are trapped only to tell the user so. */
#pragma once

#include "broker/call/call.h"

typedef struct {
    const char *agent;
    const char *sandbox_flag; /* which would switch the agent's own sandbox off; NULL if it has none, or that is off */
} Unavailable;

typedef Result UnavailableHandler(const Unavailable *unavailable, Call *call);

UnavailableHandler handle_namespace, handle_ping_socket, handle_mq_open;
