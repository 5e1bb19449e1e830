/* The threads that receive paused calls. One is always free to receive, so a call that blocks holds up no other. */
#pragma once

#include "broker/broker.h"

bool workers_start(Broker *broker, GError **error);
