/*
 * A grant for a file covers the name with a random ending that a program saves it through. A file of the user's can
 * have such a name too, as .env.k8sdev has, so the broker remembers which ones the run has made.
 */
#pragma once

#include "base/base.h"

/* Comes before the run makes this name under a rule for one file. */
void random_names_note_made(const char *path);

/* For a path that exists: whether its ending looks random, and the run has not made it. */
bool random_names_is_foreign(const char *path);
