/* A look at the repositories in and around a project before a run starts, for what git would run from them. */
#pragma once

#include "policy/rules/policy.h"
#include "policy/scan/git_includes.h"

typedef struct {
    Policy *policy;            /* gets ask rules for hooks folders, included files and what hooks link to */
    Guards *guards;            /* the policy's; learns of the git directories that their names do not give away */
    GPtrArray *notes;          /* gets a line for the user about each configuration that was not understood */
    const char *project;       /* or NULL */
    const char *own_git_dir;   /* the project's, or NULL */
    const GPtrArray *folders;  /* in which scan_tree() saw signs of a repository */
    const GitIncludes *global; /* what the user's and the system's configuration names */
} GitScanOptions;

/* Where a configuration is not wholly understood, any file could be a hook. Then all changes to the project ask. */
void git_scan(const GitScanOptions *options);
