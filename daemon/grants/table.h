/*
 * The table `grants`: all of its SQL. A grant is current until it is deleted or its time is up, and a timed one's time
 * is up when either clock says so: the wall clock, or the time since boot.
 */
#pragma once

#include "daemon/store/store.h"
#include "protocol/grant.h"
#include "protocol/run_info.h"

/* A row that has been read. */
typedef struct {
    Grant grant;
    GStringChunk *strings; /* It owns those of the grant. */
    /* If not, the row was edited or is from a later release: only the grant's strings are known, and it can be revoked.
     */
    bool is_understood;
} StoredGrant;

/* An empty array that owns its StoredGrants. The functions that take one add to it. */
GPtrArray *stored_grants_new(void);

/* Stores a grant that has a label, and returns its new ID. */
char *grant_table_insert(Store *store, const Grant *grant, Decider by, GError **error);

/* Finds the current grants for the same agent, project, run, kind and target. */
bool grant_table_find_alike(Store *store, const Grant *grant, GPtrArray *found, GError **error);

/* Finds the current denies that a run holds, other than those of its servers. */
bool grant_table_find_denies(Store *store, const RunInfo *run, GPtrArray *found, GError **error);

/* Deletes the grant with this ID, or all of this agent's. The other of the two is NULL. */
bool grant_table_delete(Store *store, const char *id, const char *agent, GPtrArray *deleted, GError **error);

bool grant_table_mark_used(Store *store, const char *id, GError **error);

/* Deletes the grants whose time is up. Gives the microseconds until the next one's is, or 0 if none is timed. */
bool grant_table_delete_expired(Store *store, gint64 *wait, GError **error);

/* Deletes the grants that hold for one run alone. */
bool grant_table_delete_of_run(Store *store, const char *agent, const char *run, GError **error);

/* The same for every run but those in `live_runs`, an array of IDs. */
bool grant_table_delete_of_ended_runs(Store *store, GPtrArray *live_runs, GError **error);

/* The current grants of an agent, or of all for "", as the aa{sv} of ListGrants. */
GVariant *grant_table_list(Store *store, const char *agent, GError **error);

/* The current grants that a run holds, in the form of protocol/grant_rows.h that it takes. */
GVariant *grant_table_list_for_run(Store *store, const RunInfo *run, GError **error);
