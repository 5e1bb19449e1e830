/* Lets git read the files that the user's own git configuration names. git stops if it is refused an included one. */
#pragma once

#include "policy/rules/policy.h"
#include "policy/scan/git_includes.h"

/* `global` comes from git_includes_read_global(). What a repository's configuration names is never opened this way. */
void git_user_files_allow(Policy *policy, const GitIncludes *global);
