/* Makes an interactive shell show in its prompt that it is confined. The scripts for that are in shell/. */
#pragma once

#include "base/base.h"

/* If `argv` starts such a shell, this adds options for it to `arguments`, and may change `*variables`. */
void shell_prompt_mark(char *const *argv, GStrvBuilder *arguments, GStrv *variables);

/* Whether the run is such a shell, and this is its history, which it opens at each start whatever the user does. */
bool shell_prompt_is_own_history(const char *path);
