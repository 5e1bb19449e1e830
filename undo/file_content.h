/* Reading, copying and comparing the whole content of regular files. */
#pragma once

#include "base/base.h"

/*
 * Opens a regular file for reading, whatever its mode, and follows no symlink. An empty `name` means what `directory`
 * itself refers to. Returns a descriptor or a negative errno.
 */
int file_content_open(int directory, const char *name);

/* Copies a file into an empty one, as a reflink where the file system has them. Returns 0 or a negative errno. */
int file_content_copy(int from, int to);

/* False, too, if either cannot be read. */
bool file_content_equal(int one, int other);
