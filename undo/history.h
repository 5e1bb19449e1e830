/* The runs in the store, their checkpoints, and which of them a command means. */
#pragma once

#include "undo/record.h"
#include "undo/store.h"

typedef struct {
    char *id;
    SavedRun *run;  /* with its folder closed; NULL if it cannot be opened */
    char *problem;  /* why not */
    gint64 changed; /* when it last changed something, in microseconds since the epoch; 0 if it never did */
    bool is_live;
} PastRun;

/* A PastRun for each folder in the store, the one that changed something last first. */
GPtrArray *history_list(void);

/* The room that a run's folder takes, in bytes. A copy that runs share counts for each. */
guint64 history_size(const char *id);

/* The code of the error that says that there is simply nothing to show. */
enum { HISTORY_NOTHING_SAVED = 1 };

/*
 * With a NULL `id`, the run that last changed the project of the canonical directory `here`. If the run's project has
 * been renamed and holds `here`, the result has its new path.
 */
SavedRun *history_find(const char *id, const char *here, GError **error);

/* The run's checkpoints, as an array of Checkpoint, the oldest first. */
GArray *history_checkpoints(const SavedRun *run, GError **error);

/* A checkpoint's ID is its run's, an underscore and its number. */
char *checkpoint_id(const char *run, guint32 number);

/* `run` becomes NULL if the text is only a number. A run's own ID stands for its start. */
bool checkpoint_id_parse(const char *text, char **run, guint32 *number);

/* The path relative to the run's project where it lies inside, and else the whole path. */
const char *history_short_path(const SavedRun *run, const char *path);
