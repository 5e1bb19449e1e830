/* Whether a change to git's configuration could run code. For a submodule, this looks at the disk. */
#pragma once

#include "policy/rules/policy.h"

/* Whether `after` differs from `before` only in inert settings. `directory` is the git directory that holds them. */
bool gitconfig_change_is_inert(const Guards *guards, const char *directory, GBytes *before, GBytes *after);
