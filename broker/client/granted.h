/* A run's grants, as the daemon sent them. */
#pragma once

#include "policy/rules/policy.h"

#define GRANTED_NEVER G_MAXINT64

typedef struct Granted Granted;

/* Reads the array in FetchGrants' reply. */
Granted *granted_new(GVariant *rows);
void granted_free(Granted *granted);

/* Adds those that hold now. Returns when the first of them ends, by protocol_uptime(); or GRANTED_NEVER. */
gint64 granted_add_to_policy(const Granted *granted, bool only_denies, Policy *policy);

/* The targets of the exec grants that outlast a run. */
GStrv granted_lasting_programs(const Granted *granted);
