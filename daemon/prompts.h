/* Puts a run's requests before the user: in its terminal, or as notifications and dialogs. */
#pragma once

#include "daemon/service.h"

/* Whether anybody could answer the run. */
bool prompts_are_possible(const Run *run);

/* Follows each change to the run's requests. */
void prompts_refresh(Run *run);
