/* Starts askfirst-lender, and hands it jobs. It is never started again, since its authorities die with it. */
#pragma once

#include "base/base.h"

/* Returns the socket for its jobs, or -1. `roots` is as in roots.h. */
int lender_process_start(const char *roots);

/* False, after a notice, if it has ended. */
bool lender_process_is_alive(int jobs);

/* Returns the job's channel; or -1, after a notice, if the lender is gone. `tuple` is consumed. */
int lender_process_give(int jobs, const char *name, GVariant *tuple);

/* The authorities for these hosts and all earlier ones, as PEM; or NULL. */
char *lender_process_authorities(int jobs, const char *const *hosts);
