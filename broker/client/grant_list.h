/* A run's grants, as the daemon sent them. */
#pragma once

#include "policy/rules/policy.h"

#define NEVER G_MAXINT64

typedef struct GrantList GrantList;

typedef enum {
    GRANTS_ALL,
    GRANTS_DENIES,
    GRANTS_FOR_FLOOR, /* those that restrict, and the exec grants that outlast a run */
} GrantSelection;

/* Reads the rows in FetchGrants' reply. */
GrantList *grant_list_new(GVariant *rows);
void grant_list_free(GrantList *list);

/* Adds those that hold now. Returns when the first of them ends, by protocol_uptime(); or NEVER. */
gint64 grant_list_add_to_policy(const GrantList *list, GrantSelection selection, Policy *policy);

/* The targets of the exec grants that outlast a run. */
GStrv grant_list_lasting_programs(const GrantList *list);
