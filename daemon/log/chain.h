/* The log as a hash chain: each entry's hash covers its columns and the hash of the entry before it. */
#pragma once

#include "daemon/log/entry.h"
#include "daemon/store/store.h"

/* In the order in which they are hashed, after the previous hash and the ID. */
#define CHAIN_COLUMNS                                                                                                  \
    "time, event, agent, project, run, kind, target, path, verdict, scope, expires, by, request, grant, program,"      \
    " command, count"

/* These follow, but only in an entry that has one of them. So the entries of version 2 keep their hashes. */
#define CHAIN_LATER_COLUMNS "subject, method, reason, note, sealed"

bool chain_append(Store *store, const LogRow *row, GError **error);

/*
 * Checks every hash, which takes seconds for a long log, and that the chain leads through `kept_head` ("ID:HASH")
 * unless that is NULL. Gives the number of entries, and the present head or NULL.
 */
bool chain_verify(Store *store, const char *kept_head, gint64 *entries, char **head, GError **error);
