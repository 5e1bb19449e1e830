/* Makes bash, zsh and fish find the wrappers. */
#pragma once

#include "ui/cli/wrap/traces.h"

/* Sets up each of them that is installed. Where it cannot, it says what the user has to add, and returns false. */
bool shells_set_up(Traces *traces);
