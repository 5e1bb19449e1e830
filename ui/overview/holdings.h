/* The grants that the daemon lists, and the rules that they add to an agent's profiles. */
#pragma once

#include "policy/config/setup.h"
#include "protocol/grant.h"

/* No profile can have an "@" in its name, so this agent has only what every agent has. */
#define PLAIN_AGENT "any@agent"

/* A view: its strings belong to its `fields`. */
typedef struct {
    GVariant *fields;
    Grant grant;
    gint64 used; /* when it last decided a call, or 0 */
} ListedGrant;

/* Reads the aa{sv} of ListGrants into an array of ListedGrant. What this release cannot read is left out. */
GPtrArray *holdings_read(GVariant *list);

/* The setup's policy, with those of the grants on top that a run in its project holds. `run` may be NULL. */
Policy *holdings_policy(const Setup *setup, const GPtrArray *grants, const char *run);
