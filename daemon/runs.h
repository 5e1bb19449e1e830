/* Live runs. A run lasts as long as its broker's connection. */
#pragma once

#include "daemon/service.h"

Run *runs_find(const Service *service, const char *id);
Run *runs_of_peer(const Service *service, const Peer *peer);
void runs_end(Run *run);

bool runs_on_register(const Message *message, GError **error);
bool runs_on_set_floor(const Message *message, GError **error);
bool runs_on_list(const Message *message, GError **error);
bool runs_on_stop(const Message *message, GError **error);
