/* Where the files of a profile lie. */
#pragma once

#include "base/base.h"

/* Whether `name` could be a profile's. Such a name cannot lead out of the folders that are searched. */
bool profile_name_is_valid(const char *name);

/* Every path that a file of this profile may have: the user's first, then the system's, and last the shipped one. */
GStrv profile_paths(const char *name);

/* A dangling symlink counts as present, so that it gives an error and does not pass for a profile without rules. */
bool profile_file_is_present(const char *path);

/* Takes two origins of the form "FILE:LINE". */
bool profile_origins_share_file(const char *one, const char *other);
