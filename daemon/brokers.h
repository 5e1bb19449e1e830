/* Serves the brokers' calls, which protocol/wire.h describes. */
#pragma once

#include "daemon/service.h"

/* Takes a new connection. `on_end` is called when it has closed. */
void brokers_accept(Service *service, int fd, void (*on_end)(void *data), void *data);
