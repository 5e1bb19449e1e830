/* The targets that a prompt may offer in place of the one that was asked for. */
#pragma once

#include "policy/rules/capability.h"

/* From narrow to wide: the `path` that the call named, its folder, the `target`, and `wider`, which may be NULL. */
GStrv choices_list(Kind kind, const char *path, const char *target, const char *wider);
