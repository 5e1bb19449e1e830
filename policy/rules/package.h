/* Which files an npm package brings, by their paths. */
#pragma once

#include "base/base.h"

/*
 * Whether `path` lies in the package of `program`, or in the one that holds that package's binaries for Linux: for
 * @openai/codex, that is @openai/codex-linux-x64 in the same installation.
 */
bool package_comes_with(const char *program, const char *path);
