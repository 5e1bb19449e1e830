/*
 * Writes the record of runs, requests and decisions. Nobody waits for that, so it cannot fail: entries that meet
 * another program's lock or a full disk are written later. Others are counted, in an entry of their own.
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

/* Writes what waits, and fails if the log then still lacks something. */
bool log_check_written(Log *log, GError **error);
bool log_has_unwritten(const Log *log);

/* Later entries are sealed to this key, or with NULL to none. */
bool log_set_key(Log *log, const PublicKey *key, GError **error);
