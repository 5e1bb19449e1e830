/* What `run` does for a command that is wrapped: it starts the real program, and never a second run. */
#pragma once

#include "base/base.h"

/*
 * Changes this process's PATH, and `argv[0]` where that is a wrapper's path, so that the name leads to the real
 * program. Fails if it is wrapped and that program is gone.
 */
bool wrapped_resolve(char **argv, GError **error);

/* Whether this process is in a run already, and the resolved command is one that a wrapper stands for. */
bool wrapped_is_in_run(char *const *argv);

/* Becomes the program, as part of the run that this process is in. Returns an exit status if that fails. */
int wrapped_exec(char **argv);
