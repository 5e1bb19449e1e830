/* Notes how a run left the paths that it touched, so that undo can tell what has changed since. */
#pragma once

#include "undo/shelf.h"

/* Their states now, as records. What changed after `cutoff` (nanoseconds; 0 for never) is noted as unknown. */
void seal_take(const Shelf *shelf, gint64 cutoff, void (*func)(const char *path, State *state, void *data), void *data);

/* Stores them, unless that was done before. */
void snapshot_write(const Shelf *shelf, gint64 cutoff);

/* For the daemon, when a run has ended: seals it if its broker could not, and prunes the store. It works in a thread.
 */
void snapshot_in_background(const char *id);
