/* Notes how a run left the paths that it touched, so that undo can tell what has changed since. */
#pragma once

#include "undo/record.h"
#include "undo/store.h"

#define SNAPSHOT_NO_CUTOFF G_MAXINT64

/*
 * Calls `func` with the present state of each of those paths. What changed after `cutoff`, in nanoseconds since the
 * epoch, may not be the run's work, and gets STATE_UNKNOWN.
 */
void snapshot_take(const SavedRun *run, gint64 cutoff, RecordFunc func, void *data);

/* Stores those states, unless that was done before. If it fails, changes_load() tries again. */
void snapshot_write(const SavedRun *run, gint64 cutoff);

/*
 * For the daemon, when a run has ended: writes the snapshot if the broker could not, and prunes the store. It works in
 * a thread.
 */
void snapshot_in_background(const char *id);
