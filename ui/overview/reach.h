/* The view by resource: which agents can read a path or reach a host. Each answer is the judge's. This reads the disk.
 */
#pragma once

#include "ui/overview/holdings.h"

typedef struct {
    char *holder;  /* AGENT or AGENT/SERVER; NULL stands for any agent that has no row of its own */
    char *project; /* NULL: wherever no other row says otherwise */
    char *run;     /* the live run that alone has this answer, or NULL */
    Kind kind;
    char *target; /* what was asked about, or a part of it: a file in the folder, or one port of the host */
    Verdict verdict;
    bool is_masked;  /* It reads stand-ins in place of the secrets. */
    bool is_private; /* The agent's commands go without it. */
    char *source;    /* the rule or grant that gives the verdict, or NULL */
    char *reason;    /* not yet safe to show */
} Reach;

typedef struct {
    Kind kind;
    const char *target;  /* in its stored form */
    const char *project; /* NULL: every project that makes a difference */
} ReachQuery;

/* Whether a person who typed this means a path, and not a host. Relative paths start at `base`. */
bool reach_names_path(const char *typed, const char *base);

/*
 * An array of Reach, the allows first. It has the agents that hold one of `grants`, an array of ListedGrant, and those
 * whose profile makes a difference.
 */
GPtrArray *reach_list(const ReachQuery *query, const GPtrArray *grants, GError **error);
