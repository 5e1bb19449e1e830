/* What a new grant means for a request that waits. This is pure. */
#pragma once

#include "protocol/grant.h"
#include "protocol/request.h"

typedef enum {
    SETTLES_NOTHING,
    SETTLES_SOME_CALLS, /* The grant does not cover the request, but may be all that some of its calls need. */
    SETTLES_REQUEST,
    SETTLES_IF_GUARD_YIELDS, /* It covers the request, but only the broker knows whether it lifts the guard. */
} Settlement;

/* The grant is one that the request's run holds. */
Settlement settlement_of(const Grant *grant, const Request *request);
