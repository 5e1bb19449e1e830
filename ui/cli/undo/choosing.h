/* What the commands of undo share: which run and which checkpoint the user means. */
#pragma once

#include "undo/history.h"

/* The canonical working directory, even if a run has deleted it. */
char *choosing_working_directory(void);

/* With a NULL `id`, the run that last changed the project of the working directory. */
SavedRun *choose_run(const char *id, GError **error);

/* The same, but the project's live run comes first, if there is just one. */
SavedRun *choose_current_run(const char *id, GError **error);

typedef struct {
    SavedRun *run;
    guint32 number;
} ChosenCheckpoint;

void chosen_checkpoint_clear(ChosenCheckpoint *chosen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChosenCheckpoint, chosen_checkpoint_clear)

/* A bare number is one of the run `id`, which may be NULL. Returns an exit status, and has said what is wrong. */
int choose_checkpoint(const char *text, const char *id, ChosenCheckpoint *chosen);

/* Says so, and returns true, if the run changed things that were not even recorded. */
bool choosing_warn_incomplete(const SavedRun *run);
