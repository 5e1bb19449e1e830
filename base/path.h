/* Absolute paths as byte strings. Nothing here looks at the file system; disk.h has the functions that do. */
#pragma once

#include "base/base.h"

/* Whether `path` is `tree` or lies below it. */
bool path_within(const char *path, const char *tree);

/* Whether `path` lies below `tree`, and is not `tree` itself. */
bool path_below(const char *path, const char *tree);

/* Cuts the last name off, in place. False if there is none. */
bool path_go_up(char *path);

/* The entry of `tree` that leads to `path`, which must lie below it. */
char *path_step(const char *tree, const char *path);

/* `path` below the canonical `base`, without "." and spare slashes. NULL if it has a "..", which may mean anything. */
char *path_join_plainly(const char *base, const char *path);

/* The file that `path` is a temp, lock, swap or journal sibling of, or NULL. */
char *path_sibling_owner(const char *path);

/* A random name for a temp sibling of the file called `name`. Whatever guards that file as a secret guards it too. */
char *path_new_sibling_name(const char *name);

/* Makes `path` absolute: "~" is `home`, and other relative paths start at `base`. */
char *path_expand(const char *path, const char *home, const char *base);

/* Whether the first `length` bytes of `name` are "." or "..". */
static inline bool path_name_is_dot(const char *name, size_t length) {
    return length == 1 && name[0] == '.';
}

static inline bool path_name_is_dot_dot(const char *name, size_t length) {
    return length == 2 && name[0] == '.' && name[1] == '.';
}

static inline const char *path_skip_slashes(const char *path) {
    while (*path == '/')
        path++;
    return path;
}
