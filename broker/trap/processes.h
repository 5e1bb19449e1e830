/*
 * The calls that act on another process and that Landlock does not keep inside the run. No rule or grant reaches a
 * process outside, so there is nothing to judge: these handlers do what Landlock's scopes do for other calls.
 * The agent's processes are as far out of a command's reach.
 */
#pragma once

#include "broker/call/call.h"

/* These handlers keep nothing, so their family is NULL. */
typedef struct Processes Processes;

typedef Result ProcessHandler(Processes *processes, Call *call);

/* The first is for every call whose first argument is the process. */
ProcessHandler handle_process, handle_prlimit, handle_setpriority, handle_ioprio_set, handle_kill, handle_set_owner,
    handle_pidfd_probe;
