/* Makes the run's checkpoints, before each command and on the user's request, and holds the run still for a rewind. */
#pragma once

#include "broker/fs/files.h"

/* Comes before the run's first call is served. The main loop then takes the requests of undo/live.h. */
void checkpoints_start(const Files *files);

void checkpoints_stop(const Files *files);
