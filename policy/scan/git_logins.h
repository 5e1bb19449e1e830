/* The servers at which git would ask the user's credential helper for a login. */
#pragma once

#include "policy/scan/git_includes.h"

/* HTTPS URLs. Both lists are NULL if the user's own settings name no helper. */
typedef struct {
    GStrv of_project; /* A run may have written these. */
    GStrv of_user;
} GitLogins;

/* `global` has the user's own settings. `git_dir` may be NULL. */
GitLogins git_logins_find(const GitIncludes *global, const char *git_dir);
void git_logins_clear(GitLogins *logins);
