/* A look at an allowed tree before a run starts, for what guards cannot know from names alone. */
#pragma once

#include "policy/rules/policy.h"

/*
 * Adds an ask rule for what each guarded symlink below `tree` points to, and for each file that a mask rule names.
 * Returns whether the tree is clean: it was read to its end within the limit, and holds no secret, no template of one
 * and no device.
 *
 * `repositories`, if not NULL, gets the path of each folder that has a .git, or is named like a bare repository.
 * `notes` gets a line for the user if the tree is past the limit.
 */
bool scan_tree(Policy *policy, const char *tree, GPtrArray *repositories, GPtrArray *notes);

/* The same look, with nothing added, and for which a template does not count. */
bool scan_is_clean(const Policy *policy, const char *tree);

/* The files below `tree` that have a secret's name. */
GStrv scan_find_secrets(const Policy *policy, const char *tree);

/* Adds an ask rule that warns, for what an absolute path leads to and for each symlink on the way. */
void scan_add_ask(Policy *policy, Kind kind, const char *path, const char *origin);

/* A file that a mask rule names is a secret whatever it is called. Otherwise the run would simply read it. */
void scan_guard_masked_file(Policy *policy, const Rule *rule);

/* Makes every change in a tree ask, whatever its content. */
void scan_close_tree(Policy *policy, const char *tree, const char *origin);
