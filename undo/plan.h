/* Decides what an undo does with each of a run's changes. It changes nothing. */
#pragma once

#include "undo/changes.h"

typedef enum {
    STEP_SKIP, /* the path is as it was before, or was not asked for */
    STEP_RESTORE,

    /* The reasons to leave a path as it is. */
    STEP_LEAVE_CHANGED,    /* it has changed since the run */
    STEP_LEAVE_NOT_SAVED,  /* its content from before is lost */
    STEP_LEAVE_REPOSITORY, /* other parts of its git directory have to be left */
    STEP_LEAVE_HOLDER,     /* it is all there is of a renamed file that does not go back */

    /* Only plan_restore() finds these two. */
    STEP_LEAVE_CANNOT_SAVE, /* what is there now could not be saved */
    STEP_LEAVE_FAILED,
} StepAction;

typedef struct {
    Change *change;
    State now;
    StepAction action;
    int error; /* an errno, with STEP_LEAVE_FAILED */
} Step;

static inline bool step_is_left(const Step *step) {
    return step->action != STEP_SKIP && step->action != STEP_RESTORE;
}

/*
 * Returns a Step for each change that made a difference, in the order of the changes. `paths` are canonical, and each
 * selects all below it; an empty list selects everything. With `force`, what has changed since the run is restored too.
 */
GPtrArray *plan_make(const Changes *changes, char *const *paths, bool force);
