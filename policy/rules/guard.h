/* Guards: names that ask at any depth inside an allowed tree. The lists are data, in profiles/guards.ini. */
#pragma once

#include "policy/rules/rule.h"

typedef struct Guards Guards;

Guards *guards_new(void);
void guards_free(Guards *guards);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guards, guards_free)

/* Takes one line of a [guard] section. */
bool guards_add(Guards *guards, const char *key, const char *pattern, const char *origin, GError **error);

/*
 * Lifts all but the git guards from what a pattern matches inside one tree, which is the same in every call. A pattern
 * matches at any depth, or with "./" before it from the top of the tree. It must have passed guards_check_lift().
 */
void guards_lift(Guards *guards, const char *tree, const char *pattern);
bool guards_check_lift(const char *pattern, GError **error);

/*
 * These two tell what names cannot, from a look at the disk before a run starts. Each takes a canonical path.
 *
 * In a git directory all but the data is guarded, whatever it is called, and even under a grant for the whole of it.
 * A working tree is no bare repository, though its name may end as theirs do.
 */
void guards_add_git_dir(Guards *guards, const char *path);
void guards_add_worktree(Guards *guards, const char *path);

/* The paths that guards_add_git_dir() was given. */
const GPtrArray *guards_git_dirs(const Guards *guards);

/*
 * The read or write guard that `path` falls under inside the tree that `allow` opens, or NULL. Of the query, only
 * `subtree` and `is_directory` count.
 */
const Rule *guards_match(const Guards *guards, Kind kind, const Rule *allow, const char *path, const Query *query);

/* Whether people copy such a file to a secret's name, and then fill it in. */
bool guards_is_template(const Guards *guards, const char *path);

/* A quick test on one name. Nothing is guarded, or a template, unless a name on its path passes. */
bool guards_may_match(const Guards *guards, const char *name);

/* A number that changes when a list of patterns does. */
guint guards_fingerprint(const Guards *guards);

bool guards_is_dependency_dir(const Guards *guards, const char *name);

/* Whether a git configuration key, in lower case, can be changed with nobody asked. */
bool guards_is_inert_key(const Guards *guards, const char *key);

/* The same, for a key that names a command unless it is set to true or false. */
bool guards_is_inert_switch(const Guards *guards, const char *key);
