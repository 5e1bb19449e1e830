/* Lists what an undo did, or would do, with each path. */
#pragma once

#include "undo/plan.h"

typedef enum {
    LIST_LEFT,       /* a table of the paths that are left as they are */
    LIST_ALL,        /* a table that has the restored paths too */
    LIST_AS_JSON,    /* all, with each path in a git directory on its own */
    LIST_IN_THE_WAY, /* a table of the paths that hold someone else's work */
    LIST_IN_THE_WAY_AS_JSON,
} StepListing;

/* `undo_id` is NULL if nothing was changed. It prints nothing, not even headings, if there are no rows. */
void steps_print(const SavedRun *run, const GPtrArray *steps, StepListing form, const char *undo_id);
