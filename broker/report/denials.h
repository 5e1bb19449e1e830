/* What a run was denied: counted here, and sent to the log in batches. */
#pragma once

#include "broker/call/call.h"

typedef struct Denials Denials;

typedef struct {
    Kind kind;
    char *target, *program;
    const char *by;
    char *grant; /* the ID of the one that denied it, or NULL */
    char *unit;  /* what to grant, or what the rule that denied it names */
    char *cause; /* why no grant would help, or NULL */
    gint64 count, unsent;
    gint64 reusable_until; /* see denials_lapse() */
} Denial;

Denials *denials_new(struct DaemonLink *link);

/* Counts the call's need. True the first time that it is seen. */
bool denials_add(Denials *denials, const Call *call);

/* The outcome, if the daemon has just said that nobody is there or that this need timed out. That spares it a loop. */
const char *denials_lapse(Denials *denials, const Need *need);

void denials_flush(Denials *denials);

/* Each distinct Denial, oldest first. For when the run has ended. */
const GPtrArray *denials_all(const Denials *denials);
