/*
 * The parts of the daemon, which the methods put to work. Each folder uses only those before it: peers, store, log,
 * grants, desktop, requests, runs, methods. All of them belong to the main loop's thread.
 */
#pragma once

#include "daemon/runs/runs.h"

typedef struct {
    Clients *clients;
    Store *store;
    Log *log;
    Grants *grants;
    Requests *requests;
    Runs *runs;
    GPtrArray *directories; /* where the daemon keeps state and listens; the state directory comes first */
} Service;

/* Opens the state in a directory whose lock the caller holds. */
Service *service_open(const char *state_dir, GError **error);

/* Writes what is unwritten and closes the database, just before the process ends. */
void service_close(Service *service);
