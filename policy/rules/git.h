/*
 * What git keeps where. This goes by whole names alone, and is the only place that knows them.
 *
 * A git directory is called .git, or NAME.git if it is bare, or is the project's own under any name. It holds further
 * ones: worktrees/NAME for each linked worktree, and modules/NAME for each submodule. A submodule's NAME is a path of
 * any depth, so names alone cannot tell where it ends.
 */
#pragma once

#include "base/base.h"

/* In each of these, `path` is canonical, and `own_git_dir` is the project's git directory under any name, or NULL. */

/* Whether the path is the configuration of a git directory. */
bool git_is_config(const char *path, const char *own_git_dir);

/* Whether the path lies in the object store of a git directory. */
bool git_is_object(const char *path, const char *own_git_dir);

/* Whether the path lies in a git directory, and is no hook. */
bool git_is_bookkeeping(const char *path, const char *own_git_dir);

/* Whether the last name is .git, be it a git directory or a link file. */
bool git_is_dot_git(const char *path);

/* The first "/.git" on the path that is a whole name, or NULL. */
const char *git_find_dot_git(const char *path);

/* Whether the path is the configuration of one linked worktree. */
bool git_is_worktree_config(const char *path);

/* Whether git writes this file in place to set a working tree up: a .git file, a commondir, or the one above. */
bool git_is_link_file(const char *path);

/* Whether a folder of this name at the top of a git directory holds only what git and its extensions store. */
bool git_is_storage_name(const char *name);

/* Whether the last name is that of a folder in which a git directory keeps refs or their logs. */
bool git_is_ref_store(const char *path);

/* Whether the last name is that of the socket of git's file system monitor. */
bool git_is_monitor_socket(const char *path);

/* Whether the path is that of the git program. */
bool git_is_program(const char *path);

/* The .git of a working tree. */
char *git_dot_git_of(const char *worktree);

/* The .git that the path is or lies in, or NULL. */
char *git_dir_containing(const char *path);

/* The git directory, which may be a submodule's, below whose refs the path lies; or NULL. */
char *git_dir_of_ref(const char *path);

typedef enum {
    GIT_PART_OBJECT_STORE, /* a directory of objects: git's own, a submodule's, or that of an extension such as LFS */
    GIT_PART_OBJECT,       /* anything below one */
    GIT_PART_INDEX,
    GIT_PART_OTHER,
} GitPart;

/* `path` is `git_dir` or lies in it. */
GitPart git_dir_part(const char *git_dir, const char *path);

/* What a git directory holds. */
typedef enum {
    GIT_HEAD,
    GIT_CONFIG,
    GIT_WORKTREE_CONFIG,
    GIT_HOOKS,
    GIT_OBJECTS,
    GIT_PACKED_REFS,
    GIT_SUBMODULES,
    GIT_WORKTREES,
    GIT_MONITOR_SOCKET,
    GIT_COMMON_LINK, /* in a linked worktree's git directory: names the one that all worktrees share */
    GIT_BACK_LINK,   /* in the same place: names the worktree's .git file */
} GitEntry;

const char *git_entry_name(GitEntry entry);
char *git_entry_path(const char *git_dir, GitEntry entry);

/*
 * The rest take `relative`, a path without a leading slash. Those that find something to guard ignore case, as some
 * file systems do.
 */

/* Whether the first name is that of a bare repository. */
bool git_starts_with_bare_name(const char *relative);

/* Whether this path in a git directory is a hook, or a file that configures git. */
bool git_is_hook_or_setting(const char *relative);

/* Whether this path is the file by which git recognises a git directory. */
bool git_is_head(const char *relative);

/* Whether a path, taken from the top of one git directory, holds data that git never runs. */
typedef bool (*GitDataFunc)(const char *relative, const void *user_data);

/* Whether this path in a git directory is data: its own, or that of one of its worktrees or submodules. */
bool git_is_data(const char *relative, GitDataFunc is_data, const void *user_data);

/* A copy of a repository's path at a server, without the .git in which it may end. */
char *git_without_bare_suffix(const char *path);
