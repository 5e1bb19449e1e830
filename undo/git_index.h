/* Tells a rewrite of git's index that only refreshes its cached times from one that changes what is staged. */
#pragma once

#include "base/base.h"

/* A digest of the names, modes, objects and stages in an index of version 2 to 4. 0 if it is not understood. */
guint64 git_index_digest(const guint8 *bytes, size_t size);

/* That of the file to which `directory` and `name` lead, if `path` is the index of a git directory; else 0. */
guint64 git_index_staged(const char *path, int directory, const char *name);
