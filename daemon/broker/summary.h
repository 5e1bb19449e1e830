/* What a run says on standard error as it ends. It says nothing if nothing was denied. */
#pragma once

#include "daemon/broker/broker.h"

void summary_print(const Broker *broker);
