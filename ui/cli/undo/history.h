/* What changes and undo share: finding a run's undo data, and showing its paths. */
#pragma once

#include "undo/store.h"

/* With a NULL `id`, the latest run that changed the project of the working directory. Undos do not count. */
SavedRun *history_find(const char *id, GError **error);

/* The canonical working directory, even if a run has deleted it. */
char *history_working_directory(void);

/* The path relative to the run's project where it lies inside, and else the whole path. */
const char *history_short_path(const SavedRun *run, const char *path);

/* Says so, and returns true, if the run changed things that were not even recorded. */
bool history_warn_incomplete(const SavedRun *run);
