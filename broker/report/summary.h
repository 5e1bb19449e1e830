/* What a run says on standard error as it ends. It says nothing if nothing was denied. */
#pragma once

#include "broker/client/grant_cache.h"
#include "broker/report/denials.h"
#include "policy/config/setup.h"

/* `all` holds Denial. Each is listed with its cause, or with the commands that would allow it in the next run. */
void summary_print_denials(const GPtrArray *all, const Setup *setup, const Subject *subject, GrantCache *grants);

/* `count` changes cannot be taken back. `first` names one of them, with the reason. */
void summary_print_unsaved(const char *run, guint count, const char *first);
