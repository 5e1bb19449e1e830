/* What changes and undo share: finding a run's undo data, and showing its paths. */
#pragma once

#include "undo/shelf.h"

/* With a NULL `id`, the latest run that changed the project of the working directory. Undos do not count. */
Shelf *history_find(const char *id, GError **error);

/* The working directory, even if a run has deleted it. */
char *history_here(void);

/* Relative to the project where it lies inside. */
const char *history_brief(const Shelf *shelf, const char *path);

/* Says so, and returns true, if the run changed things that were not even noted. */
bool history_warn_incomplete(const Shelf *shelf);
