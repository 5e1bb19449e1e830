/* The command that a run really starts: the user's, with what its profiles add. */
#pragma once

#include "policy/config/setup.h"

typedef struct {
    char *program;
    GStrv argv;
} Invocation;

/*
 * `found` is where PATH has the user's command. If the agent's own sandbox gets switched off, this says so, and may
 * change `*variables`, the run's environment.
 */
Invocation command_for_run(const Setup *setup, char *const *argv, const char *found, GStrv *variables);

/* Whether the command has npx or the like fetch and start a package that is named after `agent`. */
bool command_fetches_agent(char *const *argv, const char *agent);

/* The folder with askfirst's wrapper for a program, if the user's PATH has that program; or NULL. */
char *command_wrapper_folder(const char *name);
