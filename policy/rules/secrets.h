/* What looks like a secret, and how to leave it out of a text. */
#pragma once

#include "base/base.h"

/* Whether an environment variable does, by its name or by a password in a URL. */
bool secrets_in_variable(const char *name, const char *value);

/* The same by its name alone. A switch, a path or a limit that is only about a secret holds none. */
bool secrets_by_name(const char *name, const char *value);

/* Whether a variable is about a secret and holds none. Its name has to say so, and its value has to fit that. */
bool secrets_is_plain_setting(const char *name, const char *value);

/* Whether one of git's settings does, in its key or in its value. */
bool secrets_in_git_setting(const char *key, const char *value);

/* Whether a file with lines of the form NAME = VALUE does. */
bool secrets_in_settings(const char *text);

typedef bool (*PathExistsFunc)(const char *path);

/* The secrets in an environment that are long enough to recognise elsewhere, longest first. A file's path is none. */
GStrv secrets_collect_values(char *const *environment, PathExistsFunc exists);

/* A path, URL or other text with "***" for what looks like a secret, and for each of `values`, which may be NULL. */
char *secrets_scrub(const char *text, const char *const *values);

/* The same for a command, as one line of a bounded length. */
char *secrets_scrub_command(char *const *argv, char *const *values);
