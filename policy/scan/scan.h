/* A look at an allowed tree before a run starts, for what guards cannot know from names alone. */
#pragma once

#include "policy/rules/policy.h"

/*
 * Adds an ask rule for what each guarded symlink below `tree` points to. Returns whether the tree is clean: it was read
 * to its end within the limit, and holds no secret and no device.
 */
bool scan_tree(Policy *policy, const char *tree);

/* The same look, with no rule added. */
bool scan_is_clean(const Policy *policy, const char *tree);

/* Adds ask rules for the hooks folder and the included files that git's configuration names for a repository. */
void scan_git(Policy *policy, const char *worktree, const char *git_dir);
