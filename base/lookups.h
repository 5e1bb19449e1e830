/*
 * Looks many paths up at one moment, with one system call for each name that they do not share. It remembers what it
 * has seen, so it is not for keeping.
 */
#pragma once

#include "base/base.h"

#include <sys/types.h>

typedef struct Lookups Lookups;

Lookups *lookups_new(void);
void lookups_free(Lookups *lookups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookups, lookups_free)

/*
 * Whether an absolute path with no ".", ".." or extra slash is its own canonical form. If so, `type` gets its S_IFMT
 * bits, or 0 if it is missing. False too where that cannot be told, as behind a closed folder.
 */
bool lookups_is_canonical(Lookups *lookups, const char *path, mode_t *type);
