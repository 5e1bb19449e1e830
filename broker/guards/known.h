/* The content that the user already had at a guarded path: on the disk, in a commit, or by an answer to its diff. */
#pragma once

#include "broker/call/version.h"
#include "broker/guards/history.h"

typedef struct Known Known;

Known *known_new(History *history);

/* Notes a version that was on the disk at this path, or that the user has seen and allowed. */
void known_add(Known *known, const char *path, const Version *version);

/* A file that may be executed is known only if it could be before. */
bool known_contains(Known *known, const char *path, const Version *version);

/* Whether a recent commit has these bytes at this path. */
bool known_is_committed(Known *known, const char *path, const Version *version);

/* Whether the path has a version to go back to: one in a recent commit, or one that the run has removed. */
bool known_has_past(Known *known, const char *path);

/* Keeps a file that the run is about to remove, in case what is to replace it is refused. */
void known_keep_removed(Known *known, const char *path, const Version *version);

/* A copy of that, or no version. */
Version known_removed(Known *known, const char *path);
