/*
 * Brings a run back under its limit on memory or processes, by ending the command that uses the most, and says why.
 * Where a run does not tell an agent from its commands, each child of its first process stands for a command.
 */
#pragma once

#include "broker/kernel/census.h"
#include "policy/config/run_limits.h"

typedef struct {
    Census *census;
    const GPtrArray *members; /* as they were just measured, exactly for memory. Ending a command changes them. */
    pid_t first;
    LimitKind kind;
    gint64 limit;
    guint64 charged; /* what the kernel counts for the run, or 0 */
} Culling;

typedef enum {
    CULLED_NOTHING, /* The run was within its limit after all. */
    CULLED_COMMANDS,
    CULLED_TOO_LITTLE, /* No command's end would be enough, so the caller has to end the run. */
} Culled;

Culled cull_commands(const Culling *culling);
