/* Keeps the log within its bounds. */
#pragma once

#include "daemon/store/store.h"
#include "policy/config/retention.h"

/* Removes some of the oldest entries, if any are due, and says whether it did. More may be due after that. */
bool prune_log(Store *store, const Retention *retention, bool *has_pruned, GError **error);
