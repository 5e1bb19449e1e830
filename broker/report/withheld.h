/* Tells the user which variables a run does not really have. `names` are separated by spaces, and may be none. */
#pragma once

#include "policy/config/setup.h"

void withheld_say(const char *names);

/* Says it only the first time that the agent starts in this project without just these, so scripts stay quiet. */
void withheld_say_if_new(const Setup *setup, const char *names);
