/* The servers at which git would ask the user's credential helper for a login. */
#pragma once

#include "policy/scan/git_includes.h"

/*
 * The HTTPS URLs that the project's remotes and the user's settings name, the project's first. It is NULL if the user's
 * own settings, which are `global`, name no helper. `git_dir` may be NULL.
 */
GStrv git_login_urls(const GitIncludes *global, const char *git_dir);
