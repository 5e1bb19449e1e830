/* Keeps the log within its bounds. */
#pragma once

#include "daemon/service.h"

/* Looks shortly whether the oldest entries have to go. */
void prune_soon(Service *service);
