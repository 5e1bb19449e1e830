/* What is at a path at one moment, and the files that hold such states. docs/undo.md gives their format. */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

typedef struct {
    mode_t mode; /* with the type; 0 where nothing is */
    guint64 size;
    gint64 modified;  /* nanoseconds */
    guint64 identity; /* of the inode, never that of an earlier or later one */
    guint64 blob;     /* the number under which its content is saved, if it is; else 0 */
    char *link;
} State;

/* A type of its own, for a path that changed at an unknown time. No real state equals it. */
#define STATE_UNKNOWN S_IFMT

void state_clear(State *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(State, state_clear)

/* `name` may be empty, for a pin. `changed`, unless NULL, gets the inode's ctime. */
State state_read(int directory, const char *name, gint64 *changed);

/* Whether two states look alike: a file's content and a directory's entries are not compared. */
bool state_equal(const State *one, const State *other);

void state_format(GString *text, const char *path, const State *state);

/* Calls `func`, which takes the state, for each whole record. False for a file that is missing. */
bool state_parse_file(int directory, const char *name, void (*func)(const char *path, State *state, void *data),
                      void *data);
