/* Reaching the daemon's D-Bus interface. */
#pragma once

#include "daemon/client/protocol.h"

#include <gio/gio.h>

/* Connects, and starts the daemon first if it is not running. */
GDBusConnection *client_connect(GError **error);

/* Calls a method and waits for the reply. An error's message is the daemon's own. */
GVariant *client_call(GDBusConnection *connection, const char *interface, const char *method, GVariant *arguments,
                      GError **error);
