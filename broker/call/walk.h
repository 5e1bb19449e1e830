/* Resolves a path one name at a time, so that /proc/self, /dev/fd and the links into a process are the caller's. */
#pragma once

#include "broker/call/resolve.h"

/* Returns a pin. If the path ends at one of the caller's descriptors, `*held` gets its flags. */
int walk(Call *call, int base, const char *path, int flags, int *held);

bool walk_is_in_proc(int fd, const struct stat *st);

/* fs.protected_symlinks: another user's link in a folder like /tmp is not followed. */
bool walk_may_follow(int directory, const struct stat *link);
