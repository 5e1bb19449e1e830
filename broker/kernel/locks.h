/*
 * All of the broker's locks; undo's recorder has one more of its own. A thread holds at most one of them, and none
 * while it waits for the daemon or walks a tree. base/lock.h ends the process if either rule is broken.
 */
#pragma once

#include "base/lock.h"

/* Guards every small table that threads share: grants, claims, held calls, denials, names and so on. */
extern Lock tables_lock;

/* Guards the connection to the daemon: its queue, and the calls that wait for a reply. */
extern Lock link_lock;

/* Guards the counts of the worker pool, which every call changes twice. */
extern Lock workers_lock;

/* Held to wait for children, so that the main thread does not take a ptrace stop that a worker waits for. */
extern Lock children_lock;

/* Joined while a descriptor is handed to the run. Acquired to keep that from happening, or to wait until it is over. */
extern SharedLock handover_lock;
