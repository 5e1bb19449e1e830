/* A grant: the user's allow or deny of a capability, for an agent, with a scope. */
#pragma once

#include "policy/rules/policy.h"
#include "protocol/decider.h"

/* A view: the strings belong to whatever the grant was read from. */
typedef struct {
    const char *id;
    const char *agent;   /* or AGENT/SERVER */
    const char *project; /* NULL: every project */
    const char *run;     /* NULL: every run */
    const char *target;
    Kind kind;
    Scope scope;
    Verdict verdict;   /* allow or deny */
    gint64 expires;    /* microseconds since the epoch, or 0 */
    const char *label; /* the target as the log should have it, without secrets; or NULL */
} Grant;

bool grant_target_is_valid(const Grant *grant);

/* Reads the a{sv} that the D-Bus interface describes. */
bool grant_from_variant(GVariant *fields, Grant *grant, GError **error);

/* The argument of AddGrant, as a floating a{sv}. `by` is the surface that the user acted on. */
GVariant *grant_to_variant(const Grant *grant, Decider by);

/* Whether the grant is one of those that a run holds. All but `agent` may be NULL. */
bool grant_is_for(const Grant *grant, const char *agent, const char *project, const char *repository, const char *run);

/* A grant for a server becomes a rule for that server. */
void grant_add_to_policy(const Grant *grant, Policy *policy);
