/* Which grants a run has used. The log gets the first use of each. */
#pragma once

#include "broker/call/call.h"

typedef struct Uses Uses;

Uses *uses_new(void);

/* Notes that `rule` has allowed the call, if it comes from a grant. It may be NULL. */
void uses_note(const Call *call, const Rule *rule, Kind kind, const char *target);
