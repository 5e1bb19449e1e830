/* Tells the user, the model and the log what a run's limits have done. All of it is for the main loop alone. */
#pragma once

#include "broker/client/daemon_link.h"
#include "policy/config/run_limits.h"

/* It comes before any of the others. */
void limit_notices_start(DaemonLink *link);

/* `pid` is one of the command's processes, which still has to be there. `used` is the whole command's amount. */
void limit_notice_command_ended(LimitKind kind, gint64 limit, pid_t pid, guint64 used);

void limit_notice_kernel_killed(gint64 limit);
void limit_notice_fork_refused(gint64 limit);

/* The line waits for the end, when the agent no longer draws on the screen. */
void limit_notice_run_ended(LimitKind kind, gint64 limit);

/* At the run's end: says what could not be said at once, or may have been drawn over since, and completes the log. */
void limit_notices_finish(void);
