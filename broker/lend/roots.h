/* The certificate authorities that the user trusts, as PEM text with an empty line after each certificate. */
#pragma once

#include "base/base.h"

/* Adds the certificates in a file, and nothing else of it, since it may hold a key too. `path` may be NULL. */
void roots_add_file(GString *roots, const char *path);

/* Whether roots_add_systems() is sure to add this file, which is large and need not be read before. */
bool roots_is_systems(const char *path);

/* Those that the user's environment and git's settings name. */
void roots_add_users(GString *roots, const char *const *variables);

void roots_add_systems(GString *roots);

/* A user's file usually starts as a copy of the system's, and clients pay for each certificate that they parse. */
char *roots_without_repeats(const char *roots);
