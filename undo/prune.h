/*
 * Keeps the undo store within its limits. They are fixed, and nothing in the environment has a say in them: the daemon
 * prunes for every project, and has the environment of whichever command happened to start it.
 */
#pragma once

#include "base/base.h"

/* Removes the runs that are too old, and the oldest until the rest fits. A live run stays. */
void undo_store_prune(void);

/* The same, unless another thread is at it, or was less than a minute ago. */
void undo_store_prune_if_due(void);

/* Removes one run's folder, unless the run is live. Its shared copies go with the next blob_sweep_shared(). */
bool undo_store_drop(const char *id, GError **error);
