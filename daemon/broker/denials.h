/* What a run was denied: counted here, and sent to the log in batches. */
#pragma once

#include "daemon/broker/call.h"

typedef struct Denials Denials;

Denials *denials_new(struct Link *link);

/* Counts the call's need. True the first time that it is seen. */
bool denials_add(Denials *denials, const Call *call);

void denials_flush(Denials *denials);
