/* One connection of the run, from its first byte to its end. */
#pragma once

#include "base/base.h"

/* `address` and `port` are what the run has connected to. This blocks, so each connection has a thread. */
void connection_serve(int channel, const char *address, guint16 port, bool is_proxy);
