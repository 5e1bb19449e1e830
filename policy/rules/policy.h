/*
 * A set of rules, and what they say about a target. That is only part of a verdict: judge.h adds the facts, and is what
 * the rest of askfirst calls.
 */
#pragma once

#include "policy/rules/guard.h"
#include "policy/rules/known_places.h"

typedef struct {
    Verdict verdict;
    const Rule *rule; /* owned by the policy; NULL when no rule speaks, and the verdict is to ask */
} Decision;

typedef struct Policy Policy;

/* A policy holds its own rules and those of `below`, which may be NULL. It is not changed once threads share it. */
Policy *policy_new(Policy *below);
Policy *policy_ref(Policy *policy);
void policy_unref(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_unref)

/* Adds a copy of the rule. */
void policy_add(Policy *policy, const Rule *rule);

/* Adds a restriction, and again at each symlink of path_canonical()'s `trail`: replacing one would get round it. */
void policy_add_restriction(Policy *policy, const Rule *rule, const GPtrArray *trail);

/* Takes the guards, which policies made on top of this one share. */
void policy_set_guards(Policy *policy, Guards *guards);
const Guards *policy_guards(const Policy *policy);

/* The bottom layer's lists, which policies made on top of it share. They are filled while it is read. */
KnownPlaces *policy_places(const Policy *policy);

/* All rules, in a new array that does not own them. */
GPtrArray *policy_rules(const Policy *policy);

Decision policy_decide(const Policy *policy, const Query *query);

/* The ask or guard that warns about a file, even if a plainer ask gave the verdict; or NULL. */
const Rule *policy_find_warning(const Policy *policy, const Query *query);

/* Whether the bottom layer allows a target below `path`, or with `or_at` the path itself. */
bool policy_allows_below(const Policy *policy, const char *path, bool or_at);

typedef bool (*RuleTest)(const Rule *rule, const void *data);

/* The first rule of the kinds secret, secret-read and ssh that passes the test, or NULL. */
const Rule *policy_find_credential_rule(const Policy *policy, RuleTest test, const void *data);
