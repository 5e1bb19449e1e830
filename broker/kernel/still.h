/*
 * Holds the run still, with stop and continue signals. Holds are counted, and any thread that holds no lock may make
 * one. A process that was stopped already stays so. The run can continue itself, with a timer for one, so this is no
 * barrier against a program that means to.
 */
#pragma once

#include "base/base.h"

/* Returns once each process has stopped or waits in the kernel, or after a second if one does neither. */
void still_hold(void);

/*
 * For one who holds the run: stops whatever has been continued since. It gives false instead if a process has yet to
 * act on Ctrl-C, Ctrl-Z or a signal that is meant to end it, for which the run has to be let go.
 */
bool still_prolong(void);

/* Lets the run go, if this was the last hold. */
void still_release(void);

/* For a process that was reported as stopped by SIGSTOP: whether a hold did that, or the stop is over anyway. */
bool still_explains_stop(pid_t pid);
