/* The run as a shell's job: the broker passes signals on, stops when the command stops, and ends as it ends. */
#pragma once

#include "broker/broker.h"

/* Runs the main loop until the command and all that it left behind are gone. Returns the command's wait status. */
int job_wait(Broker *broker, pid_t command);

/* Ends the run: TERM, then KILL. */
void job_stop(void);

G_NORETURN void job_exit_as(int status);
