/* Reads git's commits, tags and trees, once git has unpacked them. An ID is in hexadecimal, of SHA-1 or SHA-256. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

bool object_id_is_valid(const char *id);

/* The ID of an object of this type and content. */
char *object_id(GChecksumType hash, const char *type, GBytes *content);

/* Whether an object of this type and content has that ID. */
bool object_has_id(const char *type, GBytes *content, const char *id);

/* The IDs that the header lines with this key name, in a commit or tag. */
GStrv object_header_ids(GBytes *content, const char *key);

/* The ID of the entry with this name in the tree that has `tree_id`, or NULL. */
char *object_tree_entry(GBytes *content, const char *tree_id, const char *name, mode_t *mode);
