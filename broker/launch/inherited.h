/* The descriptors and the terminal that a run starts with. */
#pragma once

#include "broker/broker.h"

/* Sets the broker's `inherited`, `relay` and `terminals`. */
bool inherited_prepare(Broker *broker, GError **error);

/* Once the command has them: whoever is at the other end of a pipe must see it close when the run closes it. */
void inherited_release(const Broker *broker);
