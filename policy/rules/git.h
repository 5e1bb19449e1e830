/* What git keeps where. This goes by names alone, and is the only place that knows them. */
#pragma once

#include "base/base.h"

/* In each of these, `path` is canonical, and `own_git_dir` is the project's git directory under any name, or NULL. */

/* Whether the path is the configuration of a git directory. */
bool git_is_config(const char *path, const char *own_git_dir);

/* Whether the path lies in the object store of a git directory. */
bool git_is_object(const char *path, const char *own_git_dir);

/* Whether the last name is .git, be it a git directory or a link file. */
bool git_is_dot_git(const char *path);

/* Whether a file at the path tells git where a git directory is: a .git file, or a worktree's commondir. */
bool git_is_link_file(const char *path);

/* Whether the path is that of the git program. */
bool git_is_program(const char *path);

/* The .git of a working tree. */
char *git_dot_git_of(const char *worktree);
