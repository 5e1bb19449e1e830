/* Keeps a run to its share of the CPUs, by holding it still until it has made up for what it used beyond that. */
#pragma once

#include "base/base.h"

typedef struct Pacer Pacer;

/*
 * Keeps a process, and all that it will start, to as few cores as its share needs. A run that stays on them needs no
 * holding unless the share has a fraction. `share` is in microseconds a second, here and below.
 */
void pacer_narrow_cores(pid_t pid, gint64 share);

/* It works on the main loop. */
Pacer *pacer_new(gint64 share);

/* Takes the run's CPU time so far. False if the run goes on using more than its share, although it is being held. */
bool pacer_account(Pacer *pacer, GTimeSpan cpu);

/* Lets the run go. */
void pacer_free(Pacer *pacer);
