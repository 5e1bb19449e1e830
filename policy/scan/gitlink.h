/* What git's link files may say: the .git file of a worktree or submodule, and a worktree's commondir. */
#pragma once

#include "policy/rules/policy.h"

/*
 * Whether `line`, without its newline, would make the link file at `path` lead to a git directory that is guarded.
 * For a worktree's configuration, whether those lines would run nothing new.
 */
bool gitlink_is_safe(const Policy *policy, const char *own_git_dir, const char *path, const char *line);
