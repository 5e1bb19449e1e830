/* One request that waits for the user, from its first paused call to its end. */
#pragma once

#include "daemon/desktop/popup.h"
#include "daemon/service.h"
#include "protocol/grant.h"

/* One paused call. */
typedef struct {
    guint64 token;
    char *path;
    Reply reply;
} Waiter;

typedef struct {
    Run *run;
    GVariant *fields; /* as ListPending gives them; it owns the next three strings */
    const char *id, *target, *guard;
    Kind kind;
    GPtrArray *waiters;
    guint timeout, rejoin; /* GSource ids */
    Popup *popup;
    bool shown;    /* It stays set after a dismissal, so that the prompt does not come back. */
    bool answered; /* The grant that is being added ends it, and the calls that it does not cover ask anew. */
} WaitingRequest;

/* Adds a request for the a{sv} `asked` to the run's, with no call waiting yet. */
WaitingRequest *waiting_request_new(Run *run, Kind kind, GVariant *asked);

void request_join(WaitingRequest *request, guint64 token, const char *path, Reply reply);

/* Answers one waiting call with an outcome of protocol/wire.h. */
void request_release(WaitingRequest *request, guint index, const char *outcome);

/* If no call waits, withdraws the request unless one joins soon. */
void request_expect_rejoin(WaitingRequest *request);

/* Each of these logs the answer, releases the calls and frees the request. */
void request_end(WaitingRequest *request, const char *outcome, const char *verdict, const char *by);
void request_end_by_grant(WaitingRequest *request, const Grant *grant, const char *by);

/* The same for one that nobody answered. That is no grant: it only keeps the same question away for a while. */
void request_lapse(WaitingRequest *request, const char *outcome);

/* The outcome of such a question, while it is kept away; else NULL. */
const char *request_lapsed(const Run *run, Kind kind, const char *target);
void request_forget_lapses(Run *run);

/* An array of WaitingRequest as aa{sv}. */
GVariant *waiting_request_list(const GPtrArray *requests);
