/* Words a denial or a wait for the model, which has to learn that it is no fault of the machine, and what to do next.
 */
#pragma once

#include "broker/client/daemon_link.h"
#include "protocol/decider.h"

#include "policy/rules/capability.h"

/* A view: the strings belong to whoever filled it in. */
typedef struct {
    Kind kind;
    const char *target;
    Decider by;
    const char *grant;  /* the ID of the one that denied it, or NULL */
    const char *origin; /* of the rule that denied it, or NULL */
    bool was_refused;   /* by an answer of the user's that left no grant */
    bool is_private;    /* the agent has it, and its commands do not */
} Denied;

/* The user's note, or NULL. This may wait for the daemon. */
char *explain_note(DaemonLink *link, const Denied *denied);

/* "denied by the user", "denied by a time-out, as …". These results are all one line, and safe to show. */
char *explain_decider(const Denied *denied);

/* What was denied, by whom, the note if there is one, and how to ask. `project` may be NULL. */
char *explain_denial(const Denied *denied, const char *note, const char *agent, const char *project);

char *explain_wait(Kind kind, const char *target);
