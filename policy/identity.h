/* Whose grants apply to a run: its project and its agent. */
#pragma once

#include "policy/base.h"

/* The project that the canonical `directory` belongs to. NULL for home, its ancestors and the shared /tmp. */
char *project_find(const char *directory, const char *home);

/* The canonical form of a --project argument. */
char *project_parse(const char *text, GError **error);

/* The common git directory of a linked worktree, if that directory names the worktree in return; else NULL. */
char *project_common_git_dir(const char *project);

bool agent_name_check(const char *name, GError **error);

/* The name for `argv`, whose command was found at the absolute path `program`. `project` may be NULL. */
char *agent_name_default(char *const *argv, const char *program, const char *project);
