/* Asks about a run's requests, one at a time, in the terminal that it was started in. */
#pragma once

#include "broker/client/prompts.h"
#include "broker/tty/relay.h"

void prompter_start(Relay *relay, DaemonLink *link);
