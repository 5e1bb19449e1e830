/* The daemon's Manager1 interface, for commands. The first call connects, and starts the daemon if need be. */
#pragma once

#include "protocol/client.h"

/* Owned by this module. A connection that has closed is replaced. */
GDBusConnection *manager_connection(GError **error);

/* `arguments` is a floating tuple, or NULL. */
GVariant *manager_call(const char *method, GVariant *arguments, GError **error);

/* For a method that returns one aa{sv}: returns that. */
GVariant *manager_list(const char *method, GVariant *arguments, GError **error);

/* A floating "s" for something that the user typed, which need not be UTF-8. */
GVariant *manager_text(const char *typed);
