/* The environment that a run starts with. */
#pragma once

#include "daemon/broker/broker.h"

/* The broker's own, without secrets, and with the shim and the private temporary directory. */
GStrv environment_for_run(const Broker *broker, const char *temporary);
