/* The scratch folders, which all users and programs share: /tmp, /var/tmp and /dev/shm. */
#pragma once

#include "base/base.h"

/* The scratch folder at or above `path`, or NULL. */
const char *scratch_root(const char *path);

/* Whether the path lies directly in one of them. */
bool scratch_is_top(const char *path);
