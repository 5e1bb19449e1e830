/* The environment that a run starts with. */
#pragma once

#include "broker/broker.h"

/* The broker's own, without secrets, and pointed at what askfirst provides. It sets the broker's `withheld`. */
GStrv environment_for_run(Broker *broker, const char *temporary);
