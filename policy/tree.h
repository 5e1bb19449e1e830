/* Removing a directory tree that a run may have shaped. */
#pragma once

#include "policy/base.h"

/* Removes `name` in `directory` and all below it. It follows no symlink. False if something is left. */
bool tree_remove(int directory, const char *name);
