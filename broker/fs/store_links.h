/*
 * pnpm and uv install a package by hard-linking its files from the user's store, as they do for every other project.
 * Changing such a file in place would change all of those, so the project gets a copy of its own first. It also gets
 * one before the file leaves node_modules or the like, since nothing elsewhere would tell it from an ordinary file.
 * Any other file of the project that turns out to have a name outside it is copied before it is changed, too.
 */
#pragma once

#include "broker/fs/files.h"

/* Whether a file that is about to be changed has names outside the project, or any in the case of a dependency. */
bool store_link_is(const Files *files, const Judged *file);

/* Puts a copy in the file's place. Unless that fails, the call has to start again, and then finds the copy. */
Result store_link_replace(const Files *files, const Judged *file);

/* Whether such files are still looked after at this path. */
bool store_links_are_safe_at(const Files *files, const char *path);

/* Comes before any entry is removed or replaced. */
void store_links_before_removal(const Files *files, const Target *entry);

/* Comes before a rename: copies those that it would take to where they are not. Returns 0 or a negative errno. */
int store_links_before_move(const Files *files, const Judged *from, const Judged *to);
