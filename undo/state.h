/* What is at a path at one moment. */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

#define NANOSECONDS_PER_SECOND G_GINT64_CONSTANT(1000000000)

typedef struct {
    mode_t mode; /* with the type; 0 where nothing is */
    guint64 size;
    gint64 modified;  /* nanoseconds */
    guint64 identity; /* of the inode; an earlier or later inode with the same number has another */
    guint32 names;    /* how many hard links it has */
    guint64 staged;   /* for git's index, a digest of what is staged in it; else 0 */
    char *link;       /* a symlink's text */
} State;

State state_copy(const State *state);
void state_clear(State *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(State, state_clear)

/*
 * Follows no symlink. An empty `name` means what `directory` itself refers to. `change_time`, unless it is NULL, gets
 * the inode's ctime in nanoseconds.
 */
State state_read(int directory, const char *name, gint64 *change_time);

static inline bool state_exists(const State *state) {
    return state->mode != 0;
}

static inline bool state_same_type(const State *one, const State *other) {
    return (one->mode & S_IFMT) == (other->mode & S_IFMT);
}

/* Whether two states look alike: a file's content and a directory's entries are not compared. */
bool state_equal(const State *one, const State *other);

/* The same, or both are git's index with the same things staged: `git status` rewrites it, and that is nobody's work.
 */
bool state_equivalent(const State *one, const State *other);

struct timespec state_modified_time(const State *state);
