/*
 * An ssh-agent that only the broker can reach. It verifies hosts' signatures, and holds the key files that the run has
 * been allowed to use. It starts on first need, and ends with the broker.
 */
#pragma once

#include "broker/keys/inventory.h"

/* A pin of its socket, which the caller does not own; or -1, after a notice. */
int private_agent_pin(void);

/* Loads a key file. Its passphrase, if it has one, is asked for by the user's askpass program. */
bool private_agent_add(const Inventory *inventory, const char *path, GError **error);
