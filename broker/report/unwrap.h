/* Finds what the model wrote in the command line that an agent started. The result is only ever shown. */
#pragma once

#include "base/base.h"

/* The script of a `SHELL -c SCRIPT`, less what a known agent puts around it. NULL for any other command line. */
char *unwrap_script(char *const *argv);
