/*
 * Brings an agent's cache up to date with the user's when the run starts the tool that uses it. So a launch does not
 * wait for that, and a cache takes no room for an agent that never uses it.
 */
#pragma once

#include "broker/call/call.h"
#include "policy/config/setup.h"

typedef struct Caches Caches;

/* Both arguments have to outlast the result. */
Caches *caches_new(const Setup *setup, const Subject *subject);

/* `path` and `argv` are addresses in the caller. What is there only chooses a moment, and gains no access. */
void caches_before_exec(Caches *caches, const Call *call, guint64 path, guint64 argv);
