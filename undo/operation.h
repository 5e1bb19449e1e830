/*
 * The changes that an undo makes. Each is recorded in the run's journal like one of the run's own, so an undo can be
 * taken back, and one that is killed can be run again. None follows a symlink. Each returns 0 or a negative errno.
 */
#pragma once

#include "undo/edit.h"
#include "undo/opener.h"

/* What is at the path could not be saved, and was left alone. */
#define ERROR_CANNOT_SAVE (-ENOBUFS)

typedef struct {
    Opener *opener;
    Recorder *recorder;
    bool may_lose; /* what cannot be saved is changed all the same */
} Operations;

int operation_remove(const Operations *operations, const char *path);

/* `to` must be free. */
int operation_rename(const Operations *operations, const char *from, const char *to);
int operation_link(const Operations *operations, const char *from, const char *to);

/* Replaces the file at `to`. */
int operation_rename_over(const Operations *operations, const char *from, const char *to);

/* Makes something of this state at a free path. `content` is read for a regular file. */
int operation_create(const Operations *operations, const char *path, const State *state, int content);

/* Gives the file this state, and this content unless that is negative. It keeps its inode. */
int operation_rewrite(const Operations *operations, const char *path, const State *state, int content);

/* A directory's time says nothing of anybody's work, so this is not recorded. */
void operation_set_directory_time(const Operations *operations, const char *path, const State *state);
