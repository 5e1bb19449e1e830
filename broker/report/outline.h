/* The line at a run's start and the one at its end. They are for a person at a terminal, and no script gets them. */
#pragma once

#include "policy/config/setup.h"
#include "undo/store.h"

bool outline_has_reader(void);

/* `withheld` names variables, separated by spaces. */
void outline_say_start(const Setup *setup, const char *withheld);

/* It says nothing of a run that changed nothing. The run's recorder must have finished. */
void outline_say_end(const SavedRun *run);
