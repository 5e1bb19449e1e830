/*
 * Has a paused thread make other system calls in place of its own, through a brief ptrace attach. They pass the filter
 * and the floor like any other, so they must be calls that the filter does not trap.
 */
#pragma once

#include "broker/call/call.h"

typedef struct Tracee Tracee;

/* Returns the result of the paused call. It runs with a lock held. */
typedef long TraceeWork(Tracee *tracee, void *data);

/* Answers the call with what `work` returns. False, with nothing done, if a debugger is attached to the thread. */
bool tracee_answer(Call *call, TraceeWork *work, void *data);

/* Both return a negative errno on failure. */
long tracee_call(Tracee *tracee, long number, const guint64 args[static 6]);
int tracee_write(const Tracee *tracee, guint64 address, const void *data, size_t size);
