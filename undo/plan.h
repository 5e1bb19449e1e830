/* Decides what an undo or a rewind does with each change. It changes nothing. */
#pragma once

#include "undo/changes.h"

typedef enum {
    STEP_SKIP, /* the path is as it was before, or was not asked for */
    STEP_RESTORE,

    /* Someone else's work is in the way. */
    STEP_LEAVE_CHANGED, /* the path has changed since the run left it */
    STEP_LEAVE_SHARED,  /* it was changed during the run, too */
    STEP_LEAVE_PACKED,  /* it is a ref that git has moved to packed-refs since */
    STEP_LEAVE_PRUNED,  /* it is a ref that would name an object which git has pruned since */
    STEP_LEAVE_OPEN,    /* another program has it open for writing */
    STEP_LEAVE_FILLED,  /* it is a directory that the run made, and holds something that is not the run's */

    /* The other reasons to leave a path as it is. */
    STEP_LEAVE_NOT_SAVED,  /* its content from before is lost */
    STEP_LEAVE_REPOSITORY, /* other parts of its git directory have to be left */
    STEP_LEAVE_HOLDER,     /* it is one end of a rename whose other end has to be left */

    /* Only plan_restore() finds these two. */
    STEP_LEAVE_CANNOT_SAVE, /* what is there now could not be saved */
    STEP_LEAVE_FAILED,
} StepAction;

typedef struct Step Step;
struct Step {
    Change *change;
    StepAction action;
    bool takes_others_work; /* it is restored only by force */
    char *stranger;         /* with STEP_LEAVE_FILLED, the name of one such thing */
    int error;              /* an errno, with STEP_LEAVE_FAILED */
    Step *group;            /* leads to the step that stands for all that go back together or not at all; or NULL */
};

static inline bool step_is_left(const Step *step) {
    return step->action != STEP_SKIP && step->action != STEP_RESTORE;
}

static inline bool step_is_in_the_way(const Step *step) {
    return step->action >= STEP_LEAVE_CHANGED && step->action <= STEP_LEAVE_FILLED;
}

/*
 * Returns a Step for each change, in their order. `paths` are canonical, and each selects all below it; an empty list
 * selects everything. With `force`, a path is restored even if that takes someone else's work.
 */
GPtrArray *plan_make(const Changes *changes, char *const *paths, bool force);

/* Fails if the paths cannot come back where they were without a directory that they do not name. */
bool plan_check_paths(const Changes *changes, const GPtrArray *steps, char *const *paths, GError **error);

/* Reads all the saved content that the plan needs, and fails if any is damaged. */
bool plan_check(const Changes *changes, const GPtrArray *steps, GError **error);
