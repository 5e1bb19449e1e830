/* Guards: names that ask at any depth inside an allowed tree. The lists are data, in profiles/guards.ini. */
#pragma once

#include "policy/rules/policy.h"

Guards *guards_new(void);
void guards_free(Guards *guards);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guards, guards_free)

/* Takes one line of a [guard] section. */
bool guards_add(Guards *guards, const char *key, const char *pattern, const char *origin, GError **error);

/*
 * The read or write guard that `path` falls under inside the tree that `allow` opens, or NULL. Of the query, only
 * `subtree` and `is_directory` count.
 */
const Rule *guards_match(const Guards *guards, Kind kind, const Rule *allow, const char *path, const Query *query);

/* A quick test on one name. Nothing is guarded unless a name on its path passes. */
bool guards_may_match(const Guards *guards, const char *name);

/* It changes when a list does. */
guint guards_fingerprint(const Guards *guards);

bool guards_is_dependency_dir(const Guards *guards, const char *name);

/* Whether a git configuration key, in lower case, can be changed with nobody asked. */
bool guards_is_inert_key(const Guards *guards, const char *key);
