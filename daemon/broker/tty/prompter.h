/* Asks about a run's requests, one at a time, in the terminal that it was started in. */
#pragma once

#include "daemon/broker/link.h"
#include "daemon/broker/tty/relay.h"

void prompter_start(Relay *relay, Link *link);
