/*
 * Holds a run to its limits, from the main loop. It has the kernel enforce those for which the user's systemd delegates
 * a cgroup, and watches the run's processes in either case, since it is the watcher that chooses what to end.
 */
#pragma once

#include "broker/client/daemon_link.h"
#include "policy/config/run_limits.h"

typedef struct Watcher Watcher;

typedef struct {
    const char *run_id;
    DaemonLink *link; /* for the log */
    Limits limits;
    pid_t first; /* It has not made its exec yet. */

    /* Ends the run as `askfirst stop` does. */
    void (*stop_run)(void *data);
    void *data;
} WatcherPlan;

/* Fails if a limit cannot be enforced. The watcher of a run without limits does nothing. */
Watcher *watcher_start(const WatcherPlan *plan, GError **error);

/* Whether the run has any limit. */
bool watcher_is_active(const Watcher *watcher);

/* Lets go of a run that is being ended, so that its processes can act on their signal. Memory is still watched. */
void watcher_stop_pacing(Watcher *watcher);

/* For when the run's last process has gone. */
void watcher_stop(Watcher *watcher);

bool watcher_ran_out_of_time(const Watcher *watcher);
