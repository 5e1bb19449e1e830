/*
 * A set of rules, and what they say about a target. That is only part of a verdict: judge.h adds the facts, and is what
 * the rest of askfirst calls.
 */
#pragma once

#include "policy/rules/capability.h"
#include "policy/rules/known_places.h"

/* In order of precedence. A rule that protects, denies or asks is a restriction. */
typedef enum {
    EFFECT_PROTECT, /* out of reach, whatever is granted */
    EFFECT_DENY,
    EFFECT_ASK, /* asks even inside an allowed tree, until a deliberate allow names it */
    EFFECT_ALLOW,
    EFFECT_QUIET, /* where the answer would be to ask, denies instead */
    EFFECT_GUARD, /* asks for a name at any depth; its target is a pattern, and it belongs to the Guards */
} Effect;

typedef struct {
    Effect effect;
    Kind kind;
    char *target;
    char *origin;    /* for a person: "grant 7", "--read", "FILE:LINE" */
    char *grant;     /* the ID of the grant that it comes from, or NULL */
    gint64 expires;  /* microseconds since the epoch, or 0 */
    bool is_lasting; /* it comes from a grant that will still hold when this run has ended */
    bool deliberate; /* the user named this target, so the rule lifts an ask at or above it */
    bool is_file;    /* the target is no directory, so its temp and lock siblings go with it */
    bool is_absent;  /* an allow whose target did not exist when it was read */
    bool unguarded;  /* an allow in whose tree no guard applies */
    bool is_git_dir; /* an allow of a git directory, whatever its name */
    bool warns;      /* an ask that stands for a secret, or for full control */
} Rule;

/* Frees a Rule on the heap, with its strings. */
void rule_free(gpointer rule);

typedef struct {
    Kind kind;
    const char *target;
    bool subtree; /* the act moves or replaces all that lies below the target */
    gint64 now;
    const char *spelled; /* the path before its symlinks were resolved, if that differs */
    bool is_directory;
    bool adds_nothing; /* the act removes the target, or otherwise puts no content there */
    bool any_port;     /* the target is a host, and an allow for one of its ports is enough */
} Query;

typedef struct {
    Verdict verdict;
    const Rule *rule; /* owned by the policy; NULL when no rule speaks, and the verdict is to ask */
} Decision;

typedef struct Policy Policy;
typedef struct Guards Guards;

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
