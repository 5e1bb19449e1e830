/* Finds the outcome of the calls that a journal has none for, since its writer is still at work or was killed. */
#pragma once

#include "undo/replay.h"

typedef enum {
    SETTLE_AS_IT_IS,   /* the run is live */
    SETTLE_AFTER_KILL, /* its broker has only just ended */
    SETTLE_LATE,       /* what changed well after the journal's last record may not be the run's work */
} SettleTime;

/* Completes the replay from what is on the disk. */
void settle_replay(const SavedRun *run, Replay *replay, SettleTime time);

/* Completes the journal itself, whose last checkpoint is this one or a later one. Nobody else may be writing it. */
void settle_run(const SavedRun *run, guint32 checkpoint, SettleTime time);

/* For the daemon, when a run has ended: settles it if its broker could not, and prunes the store. It works in a thread.
 */
void settle_in_background(const char *id);
