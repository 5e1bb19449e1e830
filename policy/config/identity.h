/* What names a run: its ID, and the project and the agent whose grants apply. */
#pragma once

#include "base/base.h"

/* The ID of a run or a request. It is random, so that one from an earlier daemon does not name another. */
char *id_new(void);
bool id_is_valid(const char *text);

/* The project that the canonical `directory` belongs to. NULL for home, its ancestors and the shared /tmp. */
char *project_find(const char *directory, const char *home);

/* That of the working directory. */
char *project_here(void);

/* The canonical form of a --project argument. */
char *project_parse(const char *text, GError **error);

/* The common git directory of a linked worktree, if that directory names the worktree in return; else NULL. */
char *project_common_git_dir(const char *project);

bool agent_name_check(const char *name, GError **error);

/* Whether a run could have put the program at this absolute path. `project` may be NULL. */
bool program_could_be_planted(const char *program, const char *project);

/*
 * The name for `argv`, whose command was found at `program`: NAME for a command on PATH, and otherwise one that is
 * local to the project. That is NAME+HASH for a system path, which still gets NAME's profile, and else NAME@HASH.
 */
char *agent_name_default(char *const *argv, const char *program, const char *project);

char *agent_profile(const char *agent);
