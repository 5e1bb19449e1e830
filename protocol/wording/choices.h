/* The targets that a prompt may offer in place of the one that was asked for. */
#pragma once

#include "policy/rules/capability.h"

/*
 * The enclosing folder or domain, or NULL where that is too broad or would need a warning of its own. This reads PATH,
 * so it is for the broker to call. `project` may be NULL.
 */
char *choices_wider(Kind kind, const char *target, const char *project);

/* From narrow to wide: the `path` that the call named, its folder, the `target`, and `wider`, which may be NULL. */
GStrv choices_list(Kind kind, const char *path, const char *target, const char *wider);
