/* The protected paths by inode, so that no hard link or bind mount gives them a second, unprotected name. */
#pragma once

#include "policy/rules/judge.h"

#include <sys/stat.h>

typedef struct ProtectedInodes ProtectedInodes;

/* Fails if something that is protected exists and cannot be held on to. */
ProtectedInodes *protected_inodes_new(const Policy *policy, GError **error);
void protected_inodes_free(ProtectedInodes *inodes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtectedInodes, protected_inodes_free)

/* What this inode is protected from. */
Protection protected_inodes_find(const ProtectedInodes *inodes, const struct stat *st);

/* The same for the directories on the way to `path`. It costs a stat for each. */
Protection protected_inodes_find_above(const ProtectedInodes *inodes, const char *path);

/* Whether the inode is that of a directory above something protected. */
bool protected_inodes_has_ancestor(const ProtectedInodes *inodes, const struct stat *st);
