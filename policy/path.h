/* Absolute paths as byte strings. Only path_canonical() and what follows it look at the file system. */
#pragma once

#include "policy/base.h"

#include <linux/openat2.h>

/* Whether `path` is `tree` or lies below it. */
bool path_within(const char *path, const char *tree);
bool path_below(const char *path, const char *tree);

/* The entry of `tree` that leads to `path`, which must lie below it. */
char *path_step(const char *tree, const char *path);

/* The file that `path` is a temp, lock, swap or journal sibling of, or NULL. */
char *path_sibling_owner(const char *path);

/* Makes `path` absolute: "~" is `home`, and other relative paths start at `base`. */
char *path_expand(const char *path, const char *home, const char *base);

/*
 * Resolves symlinks, "." and ".." in an absolute path whose tail need not exist. If `trail` is given, each symlink
 * that was followed adds two strings to it: where the link lies, and the whole path as it was spelled at that point.
 */
char *path_canonical(const char *path, GPtrArray *trail);

bool path_is_directory(const char *path);

/* An O_PATH descriptor, or -1 with errno set. `flags` are added to the open's; `resolve` holds openat2's RESOLVE_*. */
int path_pin(int base, const char *path, int flags, guint64 resolve);
