/* The natural unit: the folder or file that a person would recognise, and that one prompt asks for. */
#pragma once

#include "policy/rules/policy.h"

/*
 * The target to ask about when `path` got the verdict "ask" from `rule` (or from none). NULL means that the path is too
 * broad to ask for: home, ~/.config and the like, or an ancestor of home or of the project. `project` may be NULL.
 */
char *unit_for_path(const char *path, const Rule *rule, const char *home, const char *project);

/* The enclosing folder, or NULL where that is too broad or would need a warning of its own. */
char *unit_wider_folder(Kind kind, const char *target, const char *project);
