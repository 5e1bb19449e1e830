/*
 * The names that programs use for a moment while they save a file. A prompt or a grant for one would be of no use the
 * next time, so each goes with the file that it stands in for. Paths are absolute, and only their last names count.
 */
#pragma once

#include "base/base.h"

/*
 * The files that the path may be a temporary, lock, swap or journal name of, or NULL. There can be two, since programs
 * that hide such a name give .env and env the same one.
 */
GStrv temp_name_owners(const char *path);

/* Whether the name ends as mkstemp() would end it. One that a person chose may look the same. */
bool temp_name_has_random_end(const char *path);

/* Whether it is a temporary name that does not tell its file, such as sed's. */
bool temp_name_is_anonymous(const char *path);

/* Whether it is the name that Vim makes and removes to see if it may create files. Vim saves without it too. */
bool temp_name_is_probe(const char *path);
