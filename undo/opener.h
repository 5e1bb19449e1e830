/*
 * Opens absolute paths in a tree that a run has shaped. It follows no symlink. A directory on the way that the run took
 * the owner's permissions from gets them for the time being, and gets its mode back at the end.
 */
#pragma once

#include "undo/state.h"

#include <string.h>

typedef struct Opener Opener;

Opener *opener_new(void);

/* It calls opener_apply_modes(). */
void opener_free(Opener *opener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Opener, opener_free)

/*
 * Each returns an O_PATH descriptor or a negative errno. The descriptor is the opener's, and is valid until the opener
 * is next used. The first is for the directory at `path`; the others are for the directory that holds `path`.
 */
int opener_directory(Opener *opener, const char *path);
int opener_parent(Opener *opener, const char *path);
int opener_writable_parent(Opener *opener, const char *path);

/* The name that goes with opener_parent(). */
static inline const char *name_in_parent(const char *path) {
    return strrchr(path, '/') + 1;
}

/* As state_read(). A directory shows the mode that it will have at the end. */
State opener_state(Opener *opener, const char *path, gint64 *change_time);

/* As file_content_open(). */
int opener_open_file(Opener *opener, const char *path);

/* Gives every directory its own mode back. This must come before any of them is moved. */
void opener_apply_modes(Opener *opener);
