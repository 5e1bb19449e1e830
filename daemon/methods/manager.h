/* Serves the D-Bus interface, which protocol/org.askfirst.Manager1.xml describes. */
#pragma once

#include "daemon/methods/service.h"

/* Takes a new connection's socket. `on_end` is called when it has closed. */
void manager_accept(Service *service, int fd, void (*on_end)(void *data), void *data);
