/* System calls that are cancellation points, for the wrappers of functions that are such in libc. */
#pragma once

#include "shim/shim.h"
#include "shim/system_call.h"

#pragma GCC visibility push(hidden)

extern _Atomic bool pthread_cancel_was_called;

/* Where this is false, a plain system_call() will do. Even a process's only thread can cancel itself. */
static inline bool may_be_cancelled(void) {
    return !is_single_threaded() || pthread_cancel_was_called;
}

/* As system_call(), but pthread_cancel() acts before the call and while it blocks. */
long cancellable_call(SystemCall *call);

/* The same for a call that returns a new descriptor, which is closed if the thread is cancelled before it has it. */
long cancellable_open(SystemCall *call);

#pragma GCC visibility pop
