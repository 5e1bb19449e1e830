/* Git's configuration files, read just far enough to tell whether a change could run code. It does no I/O. */
#pragma once

#include "policy/rules/policy.h"

enum { GITCONFIG_MAX_SIZE = 1024 * 1024 };

typedef struct {
    char *key; /* "section.subsection.name"; only the subsection keeps its case */
    char *value;
} GitSetting;

/*
 * The settings, in order, as GitSetting. A line that is not in the plain form that git itself writes is left out, and
 * clears `*is_plain`: git may read it, and what follows, otherwise.
 */
GArray *gitconfig_parse(const char *text, size_t size, bool *is_plain);

/* Whether `after` differs from `before` only in inert settings. `directory` is the git directory that holds them. */
bool gitconfig_change_is_inert(const Guards *guards, const char *directory, GBytes *before, GBytes *after);
