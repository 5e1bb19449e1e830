/* Absolute paths as byte strings. Only path_canonical() and what follows it look at the file system. */
#pragma once

#include "base/base.h"

#include <limits.h>
#include <linux/openat2.h>

enum { PATH_MAX_LINKS = 40 }; /* that the kernel follows in one lookup */

/* Whether `path` is `tree` or lies below it. */
bool path_within(const char *path, const char *tree);
bool path_below(const char *path, const char *tree);

/* Cuts the last name off, in place. False if there is none. */
bool path_go_up(char *path);

/* The entry of `tree` that leads to `path`, which must lie below it. */
char *path_step(const char *tree, const char *path);

/* `path` below the canonical `base`, without "." and spare slashes. NULL if it has a "..", which may mean anything. */
char *path_join_plainly(const char *base, const char *path);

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

/* Puts a symlink's text in `text`. Returns 0 or a negative errno. */
int path_read_link(int directory, const char *name, char text[static PATH_MAX]);

/* A path that leads to this process's open file, even if that is a symlink or has lost its name. */
typedef struct {
    char text[sizeof "/proc/self/fd/" + 11];
} FdPath;
FdPath path_of_fd(int fd);

/* An O_PATH descriptor, or -1 with errno set. `flags` are added to the open's; `resolve` holds openat2's RESOLVE_*. */
int path_pin(int base, const char *path, int flags, guint64 resolve);
