/* Says how a request ended that was not answered here. */
#pragma once

#include "protocol/request.h"

#include <gio/gio.h>

/* "Allowed for this run, in a dialog", as the daemon's log has it. */
char *ending_describe(GDBusConnection *daemon, const Request *request);
