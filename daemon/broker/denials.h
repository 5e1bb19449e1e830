/* What a run was denied: counted here, and sent to the log in batches. */
#pragma once

#include "daemon/broker/call.h"

typedef struct Denials Denials;

typedef struct {
    Kind kind;
    char *target, *program;
    const char *by;
    char *unit;  /* what to grant, or what the rule that denied it names */
    char *cause; /* why no grant would help, or NULL */
    gint64 count, unsent;
} Denial;

Denials *denials_new(struct Link *link);

/* Counts the call's need. True the first time that it is seen. */
bool denials_add(Denials *denials, const Call *call);

void denials_flush(Denials *denials);

/* Each distinct Denial, oldest first. For when the run has ended. */
const GPtrArray *denials_all(const Denials *denials);
