/*
 * pnpm and uv install a package by hard-linking its files from the user's store, as they do for every other project.
 * Writing such a file in place would change all of those, so the project gets a copy of its own first.
 */
#pragma once

#include "broker/fs/files.h"

/* Whether a file that is about to be written has other names, and lies in a folder such as node_modules. */
bool store_link_is(const Call *call, const Judged *file);

/* Puts a copy in the file's place. Unless that fails, the call has to start again, and then finds the copy. */
Result store_link_replace(Call *call, const Judged *file);
