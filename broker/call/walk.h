/* Resolves a path one name at a time, so that /proc/self, /dev/fd and the links into a process are the caller's. */
#pragma once

#include "broker/call/call.h"

#include <sys/stat.h>

enum {
    LOOKUP_FOLLOW = 1,    /* follow a symlink at the end too */
    LOOKUP_EMPTY = 2,     /* an empty path means the descriptor that it starts at */
    LOOKUP_DIRECTORY = 4, /* it must end at a directory */
};

/* Returns a pin, or a negative errno. If the path ends at one of the caller's descriptors, it gives that one's flags.
 */
int walk_path(Call *call, int base, const char *path, int flags, int *held_flags);

bool walk_is_in_proc(int fd, const struct stat *st);

/* The kernel's fs.protected_symlinks: another user's link in a folder like /tmp is not followed. */
bool walk_may_follow(int directory, const struct stat *link);
