/* The log as a hash chain: each entry's hash covers its columns and the hash of the entry before it. */
#pragma once

#include "daemon/service.h"

/* In the order in which they are hashed, after the previous hash and the ID. */
#define CHAIN_COLUMNS                                                                                                  \
    "time, event, agent, project, run, kind, target, path, verdict, scope, expires, by, request, grant, program,"      \
    " command, count"

/* Adds the entry, with the present time, and empties the dictionary. */
void chain_append(Store *store, GVariantDict *entry);

bool chain_on_verify(const Message *message, GError **error);
