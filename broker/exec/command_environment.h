/* The variables that a command starts with: those that the agent gave it, less the private ones, plus its server's. */
#pragma once

#include "policy/config/setup.h"

typedef struct CommandEnvironment CommandEnvironment;

/* `run` is the environment that the agent starts with. The real values are the broker's own. */
CommandEnvironment *command_environment_new(const Setup *setup, char *const *run);

/* `server` may be NULL. */
GStrv command_environment_make(const CommandEnvironment *environment, char *const *given, const Server *server,
                               const Policy *policy);
