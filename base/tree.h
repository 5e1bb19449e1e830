/* Reading, walking and removing what a run may have shaped. Walking and removing never follow a symlink. */
#pragma once

#include "base/base.h"

/* Removes `name` in `directory` and all below it. False if something is left. */
bool tree_remove(int directory, const char *name);

typedef enum { TREE_ENTER, TREE_SKIP, TREE_STOP } TreeStep;

/* `relative` starts with a slash and ends in `name`. `type` is a DT_* value. */
typedef TreeStep (*TreeFunc)(const char *relative, const char *name, unsigned type, void *data);

/*
 * Visits all below `name`, parents first. With `insist`, a folder that its owner has closed is opened for the visit.
 * False if the walk was stopped, or a folder that a run could get into cannot be read.
 */
bool tree_walk(int directory, const char *name, bool insist, TreeFunc visit, void *data);

/*
 * The contents of a regular file of at most `limit` bytes, with a NUL after them; or NULL with errno set, to
 * EINVAL for another type of file and EFBIG for a larger one. It never blocks on a FIFO.
 */
GBytes *tree_read_file(int directory, const char *name, int flags, size_t limit);
