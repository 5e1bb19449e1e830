/* Finds the runs that the log knows, a page at a time and the newest first. */
#pragma once

#include "daemon/log/search.h"

/*
 * Fills an empty page, which the caller clears in any case. Its `after` is the `before` of the next page. `project` and
 * `before` may be NULL.
 */
bool logged_runs_find(Store *store, const char *project, const char *before, LogPage *page, GError **error);
