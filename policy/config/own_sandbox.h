/* An agent's own sandbox, which cannot start inside a run, and how to switch it off for one launch. */
#pragma once

#include "policy/config/rulefile.h"

typedef struct {
    char *origin;
    char *program;       /* the name that the agent is started by */
    GStrv variables;     /* NAME=VALUE */
    GStrv arguments;     /* These go before the user's. */
    GPtrArray *unless;   /* the options with which the user decides the matter */
    GPtrArray *settings; /* the files that can switch the sandbox on; none if it is on by default */
} OwnSandbox;

void own_sandbox_free(gpointer data);

/* `sandbox-off` starts a new OwnSandbox in `sandboxes`, and the other keys describe the last one. */
bool own_sandbox_read_key(GPtrArray *sandboxes, const RuleLine *line, GError **error);

/* The first of `sandboxes` that is for this command, or NULL if the command is to start as it was given. */
const OwnSandbox *own_sandbox_find(const GPtrArray *sandboxes, char *const *argv);

/* Whether the sandbox may have been on, so that the user should hear of the switch. `project` may be NULL. */
bool own_sandbox_may_be_on(const OwnSandbox *sandbox, char *const *argv, const char *project);
