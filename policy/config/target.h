/* Reads a capability's target as a person wrote it. */
#pragma once

#include "policy/rules/capability.h"

/* Returns the stored form. Relative paths start at `base`. `trail` is as for path_canonical(). */
char *target_parse(Kind kind, const char *text, const char *base, GPtrArray *trail, GError **error);
