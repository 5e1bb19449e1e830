/* Tells what tools fetch and build from what people write. It goes by names alone. */
#pragma once

#include "base/base.h"

/*
 * The length of the start of `path` that is its outermost folder of dependencies or tools' caches, such as
 * node_modules; or 0. Names in `project`, which may be NULL, do not count.
 */
size_t bulk_dependency_folder(const char *path, const char *project);

/* Whether the file is a dependency or build output, which can be had again. */
bool bulk_is_generated(const char *path, const char *project);
