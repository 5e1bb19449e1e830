/*
 * Keeps the journal of a run, or adds an undo to it. edit.h tells it of each change. Any thread may use it, but must
 * hold no lock: saving can take long.
 */
#pragma once

#include "undo/saver.h"

typedef struct Recorder Recorder;

/* For a run. Nothing is stored until something changes. `project` may be NULL. undo/limit.h gives its limit. */
Recorder *recorder_new(const char *id, const char *agent, const char *project);

/* For an undo of `run`, which must outlive it, and has ended or is held. Without room for a journal it saves nothing.
 */
Recorder *recorder_new_for_undo(const SavedRun *run, SavingPurpose purpose);

void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

const SavedRun *recorder_run(const Recorder *recorder);

/*
 * Notes how the run left things. Returns how many paths could not be saved. `first` gets the first of them with the
 * reason, which the recorder owns; or NULL.
 */
guint recorder_finish(Recorder *recorder, const char **first);

/* Checkpoints (marking.c) */

/* Makes one, unless nothing has changed since the last. */
void recorder_before_command(Recorder *recorder, const char *command);

/* Makes one, and syncs it. `label` may be NULL. Returns its number, or a negative errno. */
int recorder_checkpoint(Recorder *recorder, const char *label);

/* Leaves the journal to another process, and holds up all changes until it is taken back. The run must stand still. */
void recorder_hand_over(Recorder *recorder);
void recorder_take_back(Recorder *recorder);
