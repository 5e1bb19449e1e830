/* Serves the brokers' connections, which protocol/wire.h describes. */
#pragma once

#include "daemon/methods/service.h"

/* Takes a new connection's socket. `on_end` is called when it has closed. */
void brokers_accept(Service *service, int fd, void (*on_end)(void *data), void *data);
