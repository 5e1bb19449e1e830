/* The environment that a run starts with. */
#pragma once

#include "policy/config/setup.h"

typedef struct {
    GStrv variables;
    char *withheld; /* the names of the secret variables that the run does not get, separated by spaces */
} Environment;

/* The broker's own, without secrets, and pointed at what askfirst provides. `temporary` is the run's TMPDIR. */
Environment environment_for_run(const Setup *setup, const char *run_id, const char *temporary);
