/*
 * Lists a tree for the scan, at one stat for each folder that has not changed since the last time. What was found is
 * cached in the state directory, by each folder's inode and ctime, which a run cannot set.
 */
#pragma once

#include "policy/rules/policy.h"

/*
 * Whether an entry matters. A directory that does is entered. `folder` is empty, or leads from the tree's top and
 * starts with a slash. The answer is cached, so it may depend only on the arguments.
 */
typedef bool (*ScanFilter)(const char *folder, const char *name, unsigned type, const Guards *guards);

/* `type` is a DT_* value. */
typedef void (*ScanFunc)(const char *path, const char *name, unsigned type, void *data);

typedef enum { WALK_COMPLETE, WALK_MET_CLOSED_FOLDER, WALK_MET_LIMIT } WalkEnd;

/* Calls `visit` for each entry that matters. */
WalkEnd scan_cache_walk(const char *tree, const Guards *guards, ScanFilter matters, ScanFunc visit, void *data);
