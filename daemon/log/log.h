/*
 * Writes the record of runs, requests and decisions. Nobody waits for that, so it cannot fail: entries that meet
 * another program's lock are written later, and other failures go to the system log.
 */
#pragma once

#include "daemon/log/entry.h"
#include "daemon/peers/clients.h"
#include "daemon/store/store.h"
#include "protocol/seal.h"

typedef struct Log Log;

Log *log_new(Store *store, Clients *clients);

/* `run` is the one that the entry is about, or NULL: see log_row_new(). */
void log_add(Log *log, const LogEntry *entry, const RunInfo *run);

/* The two halves of log_add(), so that many entries can share a transaction. */
void log_enqueue(Log *log, const LogEntry *entry, const RunInfo *run);
void log_flush(Log *log);

/* Later entries are sealed to this key, or with NULL to none. Unlike the functions above, it can fail. */
bool log_set_key(Log *log, const PublicKey *key, GError **error);
