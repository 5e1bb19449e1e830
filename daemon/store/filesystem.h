/* What the database has to know of the file system that it lies on. */
#pragma once

#include "base/base.h"

/* Whether the file may be shared with other machines. That is assumed where it cannot be told. */
bool filesystem_is_remote(const char *path);
