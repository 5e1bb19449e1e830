/* The run as a shell's job: the broker passes signals on, stops when the command stops, and ends as it ends. */
#pragma once

#include "broker/call/call.h"
#include "broker/tty/relay.h"

typedef struct Job Job;

/* Gets ready to hear signals. `relay` may be NULL. */
Job *job_new(Relay *relay, GError **error);

/* Runs the main loop until the command and all that it left behind are gone. Returns the command's wait status. */
int job_wait(Job *job, pid_t command, const Listener *listener);

/* A broker that has stopped with its command watches no limit, so from now on the whole run stops with it. */
void job_set_watched(Job *job);

/* Ends the run: TERM, then KILL. */
void job_stop(Job *job);

/* Workers may still be blocked in the kernel, so nothing is torn down. */
G_NORETURN void job_exit_as(const Job *job, int status);

/* After job_wait(): whether a signal or `askfirst stop` has ended the run, so that nobody wants to be asked any more.
 */
bool job_is_cut_short(const Job *job);

/* After job_wait(), once no prompt needs the terminal. */
void job_release_terminal(const Job *job);
