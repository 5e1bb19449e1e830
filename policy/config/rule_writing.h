/* Writes a capability as a line of a project's file: the reverse of written_rule.h. */
#pragma once

#include "policy/rules/rule.h"

/*
 * "read = ~/data", with a path from the project or from home where it lies there. The line is read back before it is
 * returned, so this fails for a target that the file cannot express.
 */
char *rule_writing_line(Effect effect, Kind kind, const char *target, const char *project, GError **error);
