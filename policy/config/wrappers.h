/*
 * The wrappers that `askfirst wrap` makes, and the programs that they stand for.
 *
 * Their folder does not follow XDG_DATA_HOME. Editors keep its path, and every run must protect it, whatever the
 * environment that it was started in.
 */
#pragma once

#include "base/base.h"

#define WRAPPERS_IN_HOME ".local/share/askfirst/wrap"

/* In the folder: the wrappers, and for each a file that names the folder where its program was found. */
#define WRAPPERS_SCRIPTS "bin"
#define WRAPPERS_FOUND "found"

/* A script that has these words starts a run, so it is not the program that the run is for. */
#define WRAPPERS_SIGN "askfirst run"

/* The path of `name` in `part` of the folder. Either may be NULL, and ends the path there. */
char *wrappers_path(const char *part, const char *name);

bool wrappers_has(const char *name);

/* The name of the wrapper that a path leads to, or NULL. */
char *wrappers_name_at(const char *path);

/* Whether the file is a wrapper: one of askfirst's, or a script of the user's own that does the same. */
bool wrappers_is_one(const char *path);

/* The first program of that name on PATH that is no wrapper, or NULL. */
char *wrappers_search_path(const char *name);

/* Where the wrapped program lay when it was wrapped, if it still does; or NULL. */
char *wrappers_remembered_program(const char *name);

/* A value for PATH without the wrappers' folder. */
char *wrappers_remove_from(const char *search_path);
