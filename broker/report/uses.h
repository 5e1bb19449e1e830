/* Which grants a run has used. The log gets the first use of each. */
#pragma once

#include "broker/call/call.h"
#include "broker/client/daemon_link.h"

typedef struct Uses Uses;

Uses *uses_new(DaemonLink *link);

/* Notes that the call was allowed, if that was by a grant. It never waits for the daemon. */
void uses_note(Uses *uses, const Call *call, const Outcome *outcome, const char *target);
