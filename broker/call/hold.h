/*
 * Calls that the broker holds for long: for a prompt, or in a system call that blocks. The kernel keeps signals from a
 * paused caller and says nothing when it dies, so the main loop watches each of them.
 */
#pragma once

#include "broker/call/call.h"
#include "broker/client/daemon_link.h"

#include <pthread.h>

enum { MAX_HELD = 1024 };

typedef struct {
    const Call *call;
    DaemonLink *prompting; /* through which the call waits for the user; NULL if a system call of the worker blocks */
    pthread_t worker;
    atomic_int interruption; /* 0, or the negative errno to answer with */
} Hold;

/* False if MAX_HELD calls are held already. */
bool hold_begin(Hold *hold, const Call *call, DaemonLink *prompting);

/* Returns the hold's interruption. */
int hold_end(Hold *hold);

/* The same for a call that waited for the user, in the form that its caller understands. */
int hold_end_prompt(Hold *hold);

/* Whether Ctrl-C or the like has just ended this thread's prompt. Many programs retry before they look at it. */
bool hold_was_interrupted(const Call *call);

/* Makes a system call that may block as the caller's own would, and that the caller's signals interrupt likewise. */
long hold_blocking(const Call *call, long (*operation)(void *data), void *data);
