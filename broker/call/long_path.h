/* The kernel tells no path of more than 4,095 bytes, though relative paths can lead to files that have one. */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

/* The path of a directory, found by climbing until the kernel can tell the rest. Returns 0 or a negative errno. */
int long_path_of_directory(int directory, char **path);

/* Keeps a canonical path for a while, if it is that long: its file may be opened, and then named by a descriptor. */
void long_path_remember(const char *path);

/* A remembered path that leads to this file now, or NULL. */
char *long_path_recall(const struct stat *file);
