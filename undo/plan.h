/* Decides what an undo does with each of a run's changes. It changes nothing. */
#pragma once

#include "undo/changes.h"

typedef enum {
    FATE_NONE, /* as it was before, or not asked for */
    FATE_RESTORE,
    FATE_CHANGED, /* since the run, so it is left */
    FATE_NOT_SAVED,
    FATE_REPOSITORY, /* left, because other parts of its git directory have to be */
    FATE_HOLDER,     /* left, because it is all there is of a renamed file that does not go back */
    FATE_FAILED,     /* set by restore() */
} Fate;

typedef struct {
    const Change *change;
    State now;
    Fate fate;
    int error;
} Step;

/* An array of Step, in the changes' order. `paths` are canonical, and select all below them; none selects everything.
 */
GArray *plan_make(const Changes *changes, char *const *paths, bool force);
