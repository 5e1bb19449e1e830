/*
 * Saves what is at a path before a run first changes it. Content is saved only when it is about to be lost, so
 * creating, renaming and chmod copy nothing. Any thread may use it, but must hold no lock: saving can take long.
 */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

typedef struct Recorder Recorder;

/* What a call is about to do to what is at a path. */
typedef enum {
    LOSES_NOTHING, /* the inode stays in sight, with its content */
    LOSES_NAME,    /* it is unlinked or replaced */
    LOSES_CONTENT, /* it is written, or goes where its changes are not seen */
} Loss;

/* Nothing is stored until something is saved. `project` and `undoes` may be NULL. undo/limit.h gives its limit. */
Recorder *recorder_new(const char *id, const char *agent, const char *project, const char *undoes);

void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/*
 * `directory` and `name` lead to what is at `path`; `name` is empty for a pin. `st` is NULL if nothing is there. False
 * if it could not be saved.
 */
bool recorder_save(Recorder *recorder, const char *path, int directory, const char *name, const struct stat *st,
                   Loss loss);

/* Takes back a recorder_save() with LOSES_NAME, when the call failed and the file kept its name. */
void recorder_cancel(Recorder *recorder, const struct stat *st);

/* Whether nothing was below `path` before the run, as far as the run's changes so far show. */
bool recorder_is_fresh(Recorder *recorder, const char *path);

/*
 * Notes how the run left things. Returns how many paths could not be saved. `first` gets the first of them with the
 * reason, which the recorder owns; or NULL.
 */
guint recorder_finish(Recorder *recorder, const char **first);
