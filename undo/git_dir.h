/* Undo treats a git directory as one thing, since half of one is a broken one. This tells its parts apart. */
#pragma once

#include "base/base.h"

/* The git directory that the path is or lies in, or NULL. */
char *git_dir_containing(const char *path);

typedef enum {
    GIT_PART_OBJECT_STORE, /* a directory of objects: git's own, a submodule's, or that of an extension such as LFS */
    GIT_PART_OBJECT,       /* anything below one */
    GIT_PART_INDEX,
    GIT_PART_OTHER,
} GitPart;

/* `path` is `git_dir` or lies in it. */
GitPart git_dir_part(const char *git_dir, const char *path);
