/* Where a working tree's git directories are, as git would find them on disk. A run may have shaped any of it. */
#pragma once

#include "policy/rules/git.h"
#include "policy/scan/gitconfig_parser.h"

#define GIT_LINK_LABEL "gitdir: "
#define GIT_KEY_WORKTREE "core.worktree"

/* All paths are canonical. */
typedef struct {
    char *worktree;
    char *git_dir;    /* what the .git is, or leads to */
    char *common_dir; /* has the hooks and the configuration; the same, except in a linked worktree */
} GitRepository;

/* NULL if the folder has no .git, or one that leads nowhere. */
GitRepository *git_repository_find(const char *worktree);

GitRepository *git_repository_new(const char *worktree, const char *git_dir);
void git_repository_free(GitRepository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitRepository, git_repository_free)

/* The canonical form of a path that git takes relative to `base`. */
char *git_resolve(const char *base, const char *path);

bool git_dir_has(const char *git_dir, GitEntry entry);

/* The path in one of a git directory's link files, or NULL. */
char *git_dir_read_link(const char *git_dir, GitEntry entry);

/* One of its configuration files, without what that includes. NULL if it cannot be read, or has an error. */
GitConfig *git_dir_read_config(const char *git_dir, GitEntry entry);

/* The working tree that its core.worktree names, or NULL. */
char *git_dir_named_worktree(const char *git_dir);

/* The git directory among whose submodules this one lies, or NULL. */
char *git_dir_of_superproject(const char *git_dir);
