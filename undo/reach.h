/*
 * Gets at absolute paths in a tree that a run has shaped. It follows no symlink. Folders that the run closed are opened
 * on the way, and get their modes back at the end.
 */
#pragma once

#include "undo/state.h"

#include <string.h>

typedef struct Reach Reach;

Reach *reach_new(void);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

/* The path's directory, valid until the next call; or -1. With `to_change` it is made writable. */
int reach_parent(Reach *reach, const char *path, bool to_change);

static inline const char *reach_name(const char *path) {
    return strrchr(path, '/') + 1;
}

State reach_state(Reach *reach, const char *path, gint64 *changed);

/* Sets a directory's mode at the end, when nothing more has to be done inside it. */
void reach_set_mode(Reach *reach, const char *path, mode_t mode);

/* Opens a regular file for reading, whatever its mode. `name` may be empty, for a pin. */
int reach_open(int directory, const char *name);

/* Copies a whole file into an empty one, as a reflink where the file system has them. */
bool reach_copy(int from, int to);
