/* One rule, and the question that rules are asked. */
#pragma once

#include "policy/rules/capability.h"

/* A run whose profile says `commands = true` has two subjects. In any other, every process is the agent's. */
typedef enum { ROLE_COMMAND, ROLE_AGENT } Role;

/* Whom a rule is for. The only rule for commands alone is the denial of a file that is private to the agent. */
typedef enum { AUDIENCE_RUN, AUDIENCE_AGENT, AUDIENCE_COMMANDS, AUDIENCE_SERVER } Audience;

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
    char *target;
    char *origin;       /* for a person: "grant 7", "--read", "FILE:LINE" */
    char *grant;        /* the ID of the grant that it comes from, or NULL */
    gint64 expires;     /* microseconds since the epoch, or 0 */
    const char *server; /* with AUDIENCE_SERVER, its name, interned */
    Audience audience;
    Effect effect;
    Kind kind;

    bool is_lasting;   /* it comes from a grant that will still hold when this run has ended */
    bool deliberate;   /* the user named this target, so the rule lifts an ask at or above it */
    bool is_file;      /* the target is no directory, so its temp and lock siblings go with it */
    bool is_absent;    /* an allow whose target did not exist when it was read */
    bool unguarded;    /* an allow in whose tree no guard applies */
    bool is_git_dir;   /* an allow of a git directory, whatever its name; or the guard of git directories */
    bool warns;        /* an ask that stands for a secret, or for full control */
    bool is_guard;     /* an ask for a path that runs later, such as a hook's: like a guard, only new content asks */
    bool is_untrusted; /* an ask from a project's file that the user has not accepted, which binds no secret */
    bool shares;       /* an allow in a profile, which opens what it names to commands though that is private */
} Rule;

/* Frees a Rule on the heap, with its strings. */
void rule_free(gpointer rule);

typedef struct {
    Kind kind;
    const char *target;
    Role role;
    const char *server; /* the one that the command is, or NULL */
    bool subtree;       /* the act moves or replaces all that lies below the target */
    gint64 now;
    const char *spelled; /* the path before its symlinks were resolved, if that differs */
    bool is_directory;
    bool adds_nothing;    /* the act removes the target, or otherwise puts no content there */
    bool holds_no_secret; /* whatever its name suggests */
    bool is_no_sibling;   /* no grant for another file covers it, whatever its name suggests */
    bool any_port;        /* the target is a host, and an allow for one of its ports is enough */
} Query;

bool rule_is_for(const Rule *rule, Role role, const char *server);
