/*
 * The leader of the session on the run's pseudo-terminal. Without a parent in its session, the command could not be
 * stopped by Ctrl-Z. The leader is not confined and not part of the run. It tells the broker when the command stops,
 * and leaves the command's exit status for the broker to collect.
 */
#pragma once

#include "broker/tty/relay.h"

#include <signal.h>

/* Sent to the broker. Its value is the signal that stopped the command, or one of those below. */
#define LEADER_SIGNAL (SIGRTMIN + 1)

enum {
    LEADER_WANTS_KEYS = 0,
    LEADER_IS_DONE = -1, /* The command has ended. The leader exits when the broker sends LEADER_SIGNAL back. */
};

/*
 * For a freshly forked child of the broker. It becomes the leader, and returns only in a child of its own: there with
 * the leader's PID, and with the pseudo-terminal in place of the user's terminal among `fds`. Returns -1 on failure.
 */
pid_t leader_fork(const RelayEnds *ends, pid_t broker, const GArray *fds);

/* Whether a descriptor is the user's terminal. */
bool leader_replaces(const RelayEnds *ends, int fd);
