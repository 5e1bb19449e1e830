/* What becomes of a refused call: the user is asked, or the denial is counted for the log and told to the model. */
#pragma once

#include "broker/client/grant_cache.h"
#include "broker/guards/known.h"
#include "broker/report/denials.h"

typedef struct {
    const char *agent;
    const Subject *subject;
    bool no_ask;
    DaemonLink *link;
    GrantCache *grants;
    Denials *denials;
    Known *known;
} Asker;

/*
 * Pauses the call until the user has answered about its refusal, which must say to ask. Returns 0 with `*result` set,
 * or the negative errno to answer a call with that was interrupted.
 */
int asker_ask(const Asker *asker, Call *call, AskResult *result);

/* The same, with the run's own text for the prompt. */
int asker_ask_with_reason(const Asker *asker, Call *call, const char *reason, AskResult *result);

/*
 * Asks about something that pauses no call, such as a DNS query. Of `call`, only the thread ID and the pass are set.
 * This waits for the user.
 */
AskResult asker_ask_unpaused(const Asker *asker, const Call *call);

/*
 * Asks one question about calls that have returned: one, or several that were each refused their proposal. It waits for
 * the user, or until `interruption` is set. After ASK_CHANGED the calls are to be judged again.
 */
AskResult asker_ask_together(const Asker *asker, const GPtrArray *calls, const atomic_int *interruption);

/*
 * Count the call's refusal for the log, and tell its command: one that said to ask and ended in `result`, or one that
 * said to deny. These may wait for the daemon.
 */
void asker_count_unanswered(const Asker *asker, const Call *call, AskResult result);
void asker_count_denial(const Asker *asker, const Call *call);

/* For either sort. It returns the line for the model, in place of writing it. */
char *asker_count_and_explain(const Asker *asker, const Call *call, AskResult result);

/* For either sort: the user's note, or NULL. */
char *asker_find_note(const Asker *asker, const Call *call, AskResult result);

/* Takes a refused call to its end, or to RESULT_AGAIN if the user's answer has changed the grants. */
Result asker_settle(const Asker *asker, Call *call);
