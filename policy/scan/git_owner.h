/*
 * Whether a git directory outside a project is that project's own, and so is opened with it.
 *
 * A run may have written the project's .git file, so what that file says proves nothing. The proof has to come from
 * the git directory, which the run could not write.
 */
#pragma once

#include "policy/scan/git_repository.h"

/* Whether the repository's common directory belongs to its working tree. */
bool git_owner_is_proven(const GitRepository *repository);

/*
 * If the folder is proven to be a linked worktree, the repository's main working tree, or its git directory where that
 * shows none. Otherwise NULL.
 */
char *git_owner_of_worktree(const char *folder);
