/* The commands and windows that are connected over D-Bus. */
#pragma once

#include "base/base.h"

#include <gio/gio.h>

typedef struct Clients Clients;

Clients *clients_new(void);

/* The caller keeps its reference to the connection until it has removed it. */
void clients_add(Clients *clients, GDBusConnection *connection);
void clients_remove(Clients *clients, GDBusConnection *connection);

/* Notes that a person looks at this client, for as long as it is connected. */
void clients_mark_watcher(Clients *clients, GDBusConnection *connection);
bool clients_have_watcher(const Clients *clients);

/* Sends the Changed signal shortly, once for all the changes that come until then. */
void clients_announce_change(Clients *clients);
