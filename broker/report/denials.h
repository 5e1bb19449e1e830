/* What a run was denied: counted here, and sent to the log in batches. */
#pragma once

#include "broker/call/call.h"
#include "broker/client/daemon_link.h"
#include "broker/report/explanation.h"
#include "protocol/answer.h"
#include "protocol/party.h"

typedef struct Denials Denials;

/* All the calls of one command, or of the agent, that were denied one thing by one decider. */
typedef struct {
    Kind kind;
    char *target;
    Decider by;
    char *program; /* that made the first of them */
    Party party;
    char *command;    /* what the agent ran, or NULL */
    char *grant;      /* the ID of the one that denied it, or NULL */
    char *origin;     /* of the rule that denied it, or NULL */
    bool was_refused; /* see Denied */
    char *unit;       /* what to grant, or what the rule that denied it names */
    char *cause;      /* why no grant would help, or NULL */
    gint64 count;
    gint64 unsent;
    gint64 fresh_until; /* see denials_recent_result() */
} Denial;

Denials *denials_new(DaemonLink *link);

/* Counts a denied call. `rule` is the one that denied it, or NULL. True the first time that the run is denied this. */
bool denials_add(Denials *denials, const Call *call, const Denied *denied, const Rule *rule);

/* Copies of the Denials so far, oldest first. Their strings last as long as the process. */
GArray *denials_list(Denials *denials);

/*
 * Whether the daemon has just said that nobody is there, or that this request timed out. If so it sets `result`, which
 * spares the daemon a run that asks in a loop.
 */
bool denials_recent_result(Denials *denials, Kind kind, const char *target, AskResult *result);

/* For when the run has ended: sends what is left, and returns each distinct Denial, oldest first. */
GPtrArray *denials_finish(Denials *denials);
