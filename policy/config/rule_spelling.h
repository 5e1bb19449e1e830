/*
 * Targets that parse, but were written in the syntax of something else: a list, a shell, Windows, a word processor.
 * Any bytes can be a file's name, so a path that exists is always taken as written.
 */
#pragma once

#include "policy/config/written_rule.h"

/* Fails if the rule from `line` is malformed or ambiguous. Relative paths start at `base`. */
bool rule_spelling_check(const WrittenRule *written, const RuleLine *line, const char *base, GError **error);

/* For a path that does not exist: what is wrong with its spelling and how to mend it, or NULL. */
const char *rule_spelling_advice(const WrittenRule *written, const char *base);

/* Whether "/NAME" in a project's file could mean the project's own NAME, as in a .gitignore. "//NAME" never does. */
bool rule_spelling_could_start_at_project(const WrittenRule *written, const char *project);

/* Whether a path has characters that few names have, and that many other syntaxes use. */
bool rule_spelling_is_unusual(const char *text);

/* Whether there is something at a path as a person wrote it. */
bool written_path_exists(const char *text, const char *base);

/* The same for a pattern in a project's [guard] section. In quotes, it is taken as written. */
bool rule_spelling_check_pattern(const RuleLine *line, GError **error);
