/* What names a run: its ID, and the project and the agent whose grants apply. */
#pragma once

#include "base/base.h"

/* The ID of a run or a request. It is random, so that one from an earlier daemon does not name another. */
char *id_new(void);
bool id_is_valid(const char *text);

/* False for home, its ancestors and the shared /tmp, which are too wide to be opened as one. */
bool directory_can_be_project(const char *directory, const char *home);

/* The project that the canonical `directory` belongs to, or NULL if it can be none. */
char *project_find(const char *directory, const char *home);

/* The project of the working directory, or NULL. */
char *project_here(void);

/*
 * The folder under which the project's trust and grants are kept: for a linked worktree that of its repository, and
 * otherwise the project itself. NULL for NULL.
 */
char *project_repository(const char *project);

/* The canonical form of a --project argument. */
char *project_parse(const char *text, GError **error);

bool agent_name_check(const char *name, GError **error);

/* Who holds a grant: AGENT, or AGENT/SERVER for one of its servers alone. */
bool holder_name_check(const char *holder, GError **error);
char *holder_agent(const char *holder);

/* It is part of `holder`, or NULL. */
const char *holder_server(const char *holder);

/* Whether a program of this name runs whatever code it is given, as sh, node and python3.12 do. */
bool program_is_interpreter(const char *name);

/* Whether a run could have put the program at this absolute path. `project` may be NULL. */
bool program_could_be_planted(const char *program, const char *project);

/*
 * The name for `argv`, whose command was found at `program`: NAME for a command on PATH, and otherwise one that is
 * local to the repository. That is NAME+HASH for a system path, which still gets NAME's profile, and else NAME@HASH.
 */
char *agent_name_default(char *const *argv, const char *program, const char *project);

/* The name of the profile that an agent gets. */
char *agent_profile(const char *agent);
