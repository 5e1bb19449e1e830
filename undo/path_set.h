/*
 * The paths that a run has touched. It keeps a 64-bit hash of each, to stay small, with a random seed so that a run
 * cannot make two collide.
 *
 * A path is *fresh* if it was no directory before the run. Nothing was below it then, so nothing below it needs a
 * record, and such paths are not kept.
 */
#pragma once

#include "base/base.h"

typedef struct PathSet PathSet;

PathSet *path_set_new(void);
void path_set_free(PathSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathSet, path_set_free)

/* Returns whether the path needs a record: it was not in the set, and lies below nothing fresh. */
bool path_set_add(PathSet *set, const char *path);

void path_set_mark_fresh(PathSet *set, const char *path);

/* Whether the path is fresh, or lies below one that is. */
bool path_set_is_fresh(const PathSet *set, const char *path);
