/* Decides whether and how a file's content is kept, within the limit of one run or one undo. Any thread may use it. */
#pragma once

#include "undo/blob.h"
#include "undo/store.h"

#include <stdatomic.h>

typedef enum {
    SAVING_FOR_RUN,
    SAVING_FOR_UNDO,        /* a link is free, since it takes no room that is not taken already */
    SAVING_FOR_FORCED_UNDO, /* the same, but on a full disk a large file is let go */
} SavingPurpose;

typedef struct {
    const SavedRun *run;
    SavingPurpose purpose;
    guint64 limit; /* bytes */
    _Atomic guint64 used;
} Saver;

/* A file that is about to lose its content. */
typedef struct {
    const char *path;
    int directory;
    const char *name; /* empty if `directory` is the file itself */
    const State *state;
    bool loses_last_name;
} Doomed;

/* Returns 0 or a negative errno, which is -EFBIG for what is over the limit. */
int saver_save(Saver *saver, const Doomed *file, Blob *blob);
