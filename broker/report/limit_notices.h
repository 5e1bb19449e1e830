/* Tells the user, and the model, what a run's limits have done. All of it is for the main loop alone. */
#pragma once

#include "policy/config/run_limits.h"

/* `pid` is one of the command's processes, which still has to be there. `used` is the whole command's amount. */
void limit_notice_command_ended(LimitKind kind, gint64 limit, pid_t pid, guint64 used);

void limit_notice_kernel_killed(gint64 limit);
void limit_notice_fork_refused(gint64 limit);

/* The line waits for the end, when the agent no longer draws on the screen. */
void limit_notice_run_ended(LimitKind kind, gint64 limit);

/* At the run's end: says what could not be said at once, or may have been drawn over since. */
void limit_notices_finish(void);
