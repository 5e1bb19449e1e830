/* Gathers the rules that a run starts with: protected paths, profiles, the project and the launch flags. */
#pragma once

#include "policy/policy.h"

typedef struct {
    char *agent;
    char *project;     /* NULL: none */
    Policy *policy;    /* everything but the grants */
    char *cache;       /* the agent's own folder for package caches */
    GPtrArray *caches; /* see profiles_caches() */
} Setup;

/* `project` is canonical, or NULL. */
Setup *setup_new(const char *agent, const char *project, GError **error);
void setup_free(Setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

/* Allows a target, given in its stored form. What may be read this way may be executed too. */
void setup_allow(Setup *setup, Kind kind, const char *target, const char *origin, bool deliberate);
