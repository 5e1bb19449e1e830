/*
 * Clears up after a broker that was killed: ends the processes of its run, removes the run's temporary folder, and logs
 * that. A broker that ends by itself removes the folder before its connection closes, so the folder is the sign.
 */
#pragma once

#include "daemon/log/log.h"

typedef struct Cleanups Cleanups;

Cleanups *cleanups_new(Log *log);

/*
 * For a run whose connection has closed. Its broker may be alive and come back, so nothing is done until that process
 * has exited, and only if the folder is still there then.
 */
void cleanups_watch(Cleanups *cleanups, const RunInfo *run, pid_t broker);
