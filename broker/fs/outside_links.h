/* Knows which of the project's files have a hard link outside it. The first question about such a file walks the
 * project. */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

/* For a regular file in the project. A file that the run has linked itself has none, as far as this goes. */
bool outside_links_exist(const char *project, const struct stat *file);

/* Comes before the run gives a file another name, or moves one of its names out of the project. */
void outside_links_note_own(const struct stat *file);
