/* Takes one call to its answer: runs its handler, asks the user where that is needed, and records a denial. */
#pragma once

#include "daemon/broker/call.h"

void dispatch(Call *call, int number);
