/*
 * What the user's commits hold. A run can move refs and add objects, so a repository's tips are noted before the run
 * first changes anything in it that they depend on. That gives the same tips as at launch, and costs a launch nothing.
 */
#pragma once

#include "policy/rules/judge.h"

typedef struct History History;

typedef enum {
    DEPTH_RECENT, /* the last few hundred commits of the branches, which take little time */
    DEPTH_FULL,   /* also the tags, and as far back as the limits go */
} Depth;

/* `ruleset` limits what is read in the repositories' name; it is -1 outside a run. */
History *history_new(const Subject *subject, const Policy *at_launch, int ruleset);

/* Must come before every change that the run makes to a file. */
void history_before_change(History *history, const char *path);

/* "MODE ID" of each file that was committed at this path, taken from the top of its working tree. */
GStrv history_versions(History *history, const char *path, Depth depth);
