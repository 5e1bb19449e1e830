/* The grants that hold now, for the commands that list, revoke or export them. */
#pragma once

#include "protocol/grant.h"

typedef struct {
    Grant grant;
    GVariant *record; /* as the daemon lists it; it owns the grant's strings */
} HeldGrant;

/* A member that is NULL or 0 leaves no grant out. */
typedef struct {
    const char *agent;
    const char *project; /* those that hold there, the ones for every project included */
    GTimeSpan unused_for;
} GrantFilter;

/* An array of HeldGrant. */
GArray *held_grants_list(const GrantFilter *filter, GError **error);

/* "claude may read the folder ~/data, in every project". `may` is the verb for an allow, and `may_not` for a deny. */
char *held_grant_describe(const Grant *grant, const char *may, const char *may_not);

/* A span in its largest whole unit: "45s", "3h", "12d". */
char *held_grant_span(GTimeSpan span);

/* Says that these runs keep what the kernel gave them at launch. */
void held_grants_warn_of_runs(char **runs);
