/*
 * Keeps some process IDs out of a run's reach, whether or not it has limits, so that a fork bomb leaves the user able
 * to start `askfirst stop`. The kernel counts all of the user's threads against the RLIMIT_NPROC of the one that forks,
 * so a run with a lower limit than the user's shell runs out first.
 */
#pragma once

#include "base/base.h"

/* For the run's first process, before its exec. `limit` is that of --processes, or 0. */
bool reserve_processes(pid_t first, gint64 limit, GError **error);
