/* Reaching the daemon's D-Bus interface. */
#pragma once

#include "protocol/protocol.h"

#include <gio/gio.h>

/* Connects, and starts the daemon first if it is not running. */
GDBusConnection *client_connect(GError **error);

/* Calls a method and waits for the reply. An error's message is the daemon's own. */
GVariant *client_call(GDBusConnection *connection, const char *method, GVariant *arguments, GError **error);

/* The same with no time limit. */
GVariant *client_call_slow(GDBusConnection *connection, const char *method, GVariant *arguments, GError **error);

/* Whether a call failed because the daemon, which outlives an upgrade, is of a release that lacks the method. */
bool client_error_is_old_daemon(const GError *error);

/* Calls PutGrant with an a{sv}, which is consumed if it is floating. An old daemon stores it too, but gives no notes.
 */
GVariant *client_put_grant(GDBusConnection *connection, GVariant *grant, GError **error);

/* Calls `func` from the main loop whenever the daemon's state has changed. */
void client_on_change(GDBusConnection *connection, void (*func)(void *data), void *data);
