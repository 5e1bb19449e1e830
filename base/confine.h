/* For askfirst's own helpers, which parse what a run has written. Each step holds for good, and for all children. */
#pragma once

#include "base/base.h"

/* Adds a Landlock ruleset, and closes it. */
bool confine_to_ruleset(int ruleset);

/* After this, no file can be opened for writing but /dev/null. */
bool confine_to_reading(void);

/* Leaves these system calls, and those that any program needs to compute and to use its descriptors. */
bool confine_to_calls(const int *calls, size_t count);
