/* Remembers which names in /tmp and the like an agent made in a project, from one run to the next. */
#pragma once

#include "daemon/store/store.h"
#include "protocol/run_info.h"

/* `identity` is the broker's name for one file, which a later file of the same name does not share. */
bool scratch_claim(Store *store, const RunInfo *run, const char *identity, GError **error);
bool scratch_find_claim(Store *store, const RunInfo *run, const char *identity, bool *is_claimed, GError **error);

/* Forgets old claims. */
bool scratch_prune(Store *store, GError **error);
