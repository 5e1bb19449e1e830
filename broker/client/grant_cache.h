/*
 * The run's policy as it is now: its rules at launch, with the grants on top. The daemon raises a shared counter, the
 * generation, before it acknowledges a change, so a cached policy is known to be current without asking.
 */
#pragma once

#include "broker/client/daemon_link.h"
#include "policy/rules/policy.h"

typedef struct GrantCache GrantCache;

/* Starts to fetch the grants. It must follow the run's registration. */
GrantCache *grant_cache_new(DaemonLink *link);

/* Waits for them. Nothing below may be used before, and `at_launch` must not change afterwards. */
bool grant_cache_load(GrantCache *cache, Policy *at_launch, const char *state_dir, GError **error);

/* The targets of the exec grants that outlast a run. It is for the launch, before any worker runs. */
GStrv grant_cache_lasting_programs(const GrantCache *cache);

/* Likewise. It lacks every other allow, which may end during the run, and so must not lift an ask in the floor. */
Policy *grant_cache_floor_policy(const GrantCache *cache);

/*
 * A reference to the current policy, and its generation. This may wait for the daemon, so it is not for the main loop.
 *
 * If the grants have changed and cannot be fetched, only the denies remain; and if one of the changes was a deny,
 * everything is denied.
 */
Policy *grant_cache_policy(GrantCache *cache, guint *generation);

/* Says that the daemon has just answered, so that a fetch which failed is tried again at once. */
void grant_cache_daemon_is_back(GrantCache *cache);
