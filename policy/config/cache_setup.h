/* Finds the user's caches, and opens them to a run for reading. */
#pragma once

#include "policy/config/setup.h"

/* Chooses each cache's folders, and adds the rules for its shares. It comes after all that lets the run write. */
void cache_setup_apply(Setup *setup);
