/* What a run starts with: its rules, and the settings of its profiles. */
#pragma once

#include "policy/config/run_limits.h"
#include "policy/config/server.h"
#include "policy/rules/policy.h"
#include "policy/scan/git_logins.h"

typedef struct {
    char *agent;
    char *project;                 /* NULL: none */
    char *repository;              /* see project_repository() */
    char *git_dir;                 /* the project's, wherever it lies; for a linked worktree the common one. Or NULL */
    Policy *policy;                /* everything but the grants */
    Guards *guards;                /* owned by the policy */
    GHashTable *variables;         /* patterns of the secret variables that are passed on → their origin */
    GHashTable *private_variables; /* the same, of those that the agent alone gets */
    GPtrArray *installation;       /* more files and folders with the agent's own programs */
    GPtrArray *servers;            /* of Server */
    char *cache;                   /* the agent's own folder for package caches */
    GPtrArray *caches;             /* of Cache: the tools that are pointed there */
    GStrv defaults;                /* NAME=VALUE, of the variables that a run gets unless the user has set them */
    GPtrArray *left_out;           /* patterns of the withheld variables that get no stand-in */
    char *sandbox_flag;            /* what switches the agent's own sandbox off, or NULL */
    bool asks_at_lookup;           /* a new host asks when its name is looked up, and not only at the connect */
    bool says_commands;            /* a profile has settled the next */
    bool has_commands;             /* what the agent starts is a second subject */
    GPtrArray *sandboxes;          /* of OwnSandbox */
    GPtrArray *folders;            /* those that a launch makes if they are missing */
    GPtrArray *notes;              /* for the user: what does not apply as usual, and why. setup_scan() may add more */
    GStrv sources;                 /* NAME=COMMAND, of the secrets that a command of the user's prints */
    Limits limits;                 /* the lowest that any file sets */
    GitLogins git_logins;          /* set by setup_scan() */
    bool has_secrets;              /* set by setup_scan() */
} Setup;

/* Makes one with no rules. setup_load() makes a whole one. */
Setup *setup_new(const char *agent, const char *project);
void setup_free(Setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

typedef enum {
    ALLOW_PLAIN,
    ALLOW_DELIBERATE, /* the user named the target */
    ALLOW_UNGUARDED,  /* no guard applies in it */
    ALLOW_GIT_DIR,    /* all in it but git's data is guarded */
} AllowStyle;

/* Allows a target, given in its stored form. What may be read this way may be executed too. */
void setup_allow(Setup *setup, Kind kind, const char *target, const char *origin, AllowStyle style);

/* Looks through the guarded trees that can be read, once all of them are allowed. See scan.h and git_scan.h. */
void setup_scan(Setup *setup);

/* The origin of the rule that passes a variable on to the agent, even if it looks like a secret; or NULL. */
const char *setup_keeps_variable(const Setup *setup, const char *name);

/* Whether such a rule is for the whole run. */
bool setup_shares_variable(const Setup *setup, const char *name);

/* Whether the agent's commands go without the variable. */
bool setup_variable_is_private(const Setup *setup, const char *name);

/* Whether only servers get the variable. */
bool setup_variable_is_servers(const Setup *setup, const char *name);
