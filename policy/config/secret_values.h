/* The secrets in an environment, told from the paths of key files by a look at the disk. */
#pragma once

#include "base/base.h"

/* As secrets_collect_values(), with the real file system. */
GStrv secrets_values(char *const *environment);
