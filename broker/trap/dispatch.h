/* Takes one call to its answer: runs its handler, asks the user where that is needed, and records a denial. */
#pragma once

#include "broker/call/call.h"

void dispatch(Call *call, int number);

/* Puts the call's need to the user. CALL_AGAIN: the grants changed. CALL_DENIED: the need's `by` has the outcome. */
long dispatch_ask(Call *call);
