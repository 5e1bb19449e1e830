/*
 * Lists a tree for the survey, at one stat for each folder that has not changed since the last time. What was found is
 * cached in the state directory, by each folder's inode and ctime, which a run cannot set.
 */
#pragma once

#include "policy/rules/policy.h"

/* Whether an entry matters. A directory that does is entered. The answer may depend only on the guards. */
typedef bool (*SkimFilter)(const char *folder, const char *name, unsigned type, const Guards *guards);

typedef void (*SkimFunc)(const char *path, const char *name, unsigned type, void *data);

/* Calls `visit` for what matters, directories aside. False if a limit was met or a folder could not be read. */
bool scan_cache_walk(const char *tree, const Guards *guards, SkimFilter matters, SkimFunc visit, void *data);
