/*
 * The methods that read the whole database. That takes seconds for a long log, and runs must not wait for it, so each
 * works in a thread, on a connection of its own, and answers from there.
 */
#pragma once

#include "daemon/peers/reply.h"
#include "daemon/store/store.h"

/* `reply` is a D-Bus client's. `kept_head` may be NULL. */
void checks_verify_log(const Store *store, const char *kept_head, Reply reply);
void checks_check_database(const Store *store, Reply reply);
