/* The Changed signal, which keeps windows and followers up to date. */
#pragma once

#include "daemon/service.h"

/* Sends it shortly, once for all the changes that come until then. */
void announce_change(Service *service);
