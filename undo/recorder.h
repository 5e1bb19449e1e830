/*
 * Saves what is at a path before a run first changes it. Content is saved only when it is about to be lost, so
 * creating, renaming and chmod copy nothing. Any thread may use it.
 */
#pragma once

#include "undo/shelf.h"

typedef struct Recorder Recorder;

typedef enum {
    LOSES_NOTHING, /* the inode stays in sight, with its content */
    LOSES_NAME,    /* it is unlinked or replaced */
    LOSES_CONTENT, /* it is written, or goes where its changes are not seen */
} Loss;

/* Nothing is stored until something is saved. `project` and `undoes` may be NULL. */
Recorder *recorder_new(const char *id, const char *agent, const char *project, const char *undoes);

/*
 * `directory` and `name` lead to what is at `path`; `name` is empty for a pin. `st` is NULL if nothing is there. False
 * if it could not be saved.
 */
bool recorder_save(Recorder *recorder, const char *path, int directory, const char *name, const struct stat *st,
                   Loss loss);

/* After a LOSES_NAME that did not come about. */
void recorder_cancel(Recorder *recorder, const struct stat *st);

/* Whether nothing was at or below `path` before the run. */
bool recorder_is_fresh(Recorder *recorder, const char *path);

/* Notes how the run left things. Returns how many paths could not be saved, and the first with the reason. */
guint recorder_finish(Recorder *recorder, const char **first);
