/* Takes a run back to one of its checkpoints. An undo is a rewind to the first. */
#pragma once

#include "undo/commits.h"
#include "undo/plan.h"

typedef struct {
    bool force;   /* restore a path even if that takes someone else's work */
    bool partial; /* if such work is in the way, restore the rest */
    bool dry_run;
} RewindOptions;

typedef enum {
    REWIND_PLANNED, /* nothing was changed, since there was nothing to do or this is a dry run */
    REWIND_STOPPED, /* nothing was changed, since someone else's work is in the way */
    REWIND_DONE,    /* though some steps may have been left */
} RewindOutcome;

typedef struct {
    const SavedRun *run;
    guint32 checkpoint;
    int hold; /* keeps a live run still; or -1 */
    Changes *changes;

    /* rewind_apply() sets these. */
    RewindOutcome outcome;
    GPtrArray *steps;
    GArray *commits; /* of Commit: those that go, or would */
    char *way_back;  /* the ID of the checkpoint just before the rewind, or NULL */
    guint unsaved;   /* how many things the way back lacks */
} Rewind;

/* Keeps other commands off the run until that is freed, holds it still if it is live, and loads its changes. */
Rewind *rewind_begin(const SavedRun *run, guint32 checkpoint, GError **error);

/* Plans, checks the store and restores; then lets the run go on. `paths` are as for plan_make(). */
bool rewind_apply(Rewind *rewind, char *const *paths, RewindOptions options, GError **error);

void rewind_free(Rewind *rewind);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewind, rewind_free)
