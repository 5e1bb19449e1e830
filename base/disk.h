/* What a path leads to in the file system. path.h has the functions that only look at its text. */
#pragma once

#include "base/base.h"

#include <limits.h>
#include <linux/openat2.h>

/* With this flag, a new kernel opens nothing but a regular file. An older one gives EINVAL. */
#ifndef OPENAT2_REGULAR
#define OPENAT2_REGULAR (G_GUINT64_CONSTANT(1) << 32)
#endif

/* The most symlinks that the kernel follows in one lookup. */
enum { PATH_MAX_LINKS = 40 };

/*
 * Resolves symlinks, "." and ".." in an absolute path whose tail need not exist. If `trail` is given, each symlink
 * that was followed adds two strings to it: where the link lies, and the whole path as it was spelled at that point.
 */
char *path_canonical(const char *path, GPtrArray *trail);

bool path_is_directory(const char *path);

/* Puts a symlink's text in `text`. Returns 0 or a negative errno. */
int path_read_link(int directory, const char *name, char text[static PATH_MAX]);

typedef struct {
    char text[sizeof "/proc/self/fd/-2147483648"];
} FdPath;

/* A path that leads to this process's open file, even if that is a symlink or has lost its name. */
FdPath path_of_fd(int fd);

/* An O_PATH descriptor, or -1 with errno set. `flags` are added to the open's; `resolve` holds openat2's RESOLVE_*. */
int path_pin(int base, const char *path, int flags, guint64 resolve);
