/* The natural unit: the folder or file that a person would recognise, and that one prompt asks for. */
#pragma once

#include "policy/rules/judge.h"

/* The target to ask about when the judge says to ask for `path`. `rule` is the outcome's, and may be NULL. */
char *unit_for_path(const Subject *subject, const Policy *policy, const char *path, const Rule *rule);

/* The folder above a unit, to offer as well; or NULL where that is too broad or would need a warning of its own. */
char *unit_wider_folder(const Subject *subject, const Policy *policy, Kind kind, const char *unit);
