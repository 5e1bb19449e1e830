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
    guint64 blob;     /* the number under which its content is saved, if it is; else 0 */
    char *link;       /* a symlink's text */
} State;

/* The mode of a path that changed at an unknown time. It is no file type, so no real state equals it. */
#define STATE_UNKNOWN S_IFMT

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

/* Whether two states look alike: a file's content and a directory's entries are not compared. */
bool state_equal(const State *one, const State *other);
