/* The live runs, and what happens at the start and the end of one. */
#pragma once

#include "daemon/requests/requests.h"
#include "daemon/runs/run.h"

typedef struct Runs Runs;

Runs *runs_new(Log *log, Grants *grants, Requests *requests);

/* Takes `info`, whose ID no live run has. */
Run *runs_add(Runs *runs, RunInfo *info, Peer *broker);

/* Takes the run's floor, and logs its start. */
void runs_start(Runs *runs, Run *run, GStrv floor);

/* Withdraws the run's requests, drops its own grants, and frees it. */
void runs_end(Runs *runs, Run *run);

Run *runs_find(const Runs *runs, const char *id);

/* The floating aa{sv} of ListRuns. */
GVariant *runs_list(const Runs *runs);

/*
 * The IDs of the runs in which a change does not hold, as a floating "as". `added` is the grant that came, or NULL, and
 * `revoked` has the StoredGrants that went.
 */
GVariant *runs_list_unaffected(const Runs *runs, const Grant *added, const GPtrArray *revoked);
