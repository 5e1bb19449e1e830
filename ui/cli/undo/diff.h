/* changes --diff: how the files that a run changed differ now from before the run. */
#pragma once

#include "undo/changes.h"

/* It runs diff(1) for each regular file outside a git directory. */
bool diff_print_changes(const Changes *changes, GError **error);
