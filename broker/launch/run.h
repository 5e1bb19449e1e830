/* `askfirst run`, from its options to its exit. */
#pragma once

#include "broker/launch/options.h"

/* Runs the command confined, and ends the process as the command ended. Returns only an exit status of its own. */
int broker_run(const RunOptions *options);
