/* The requests of every run, and what ends them: the user's answer, or any other grant that decides them. */
#pragma once

#include "daemon/grants/grants.h"
#include "daemon/requests/queue.h"

typedef struct Requests Requests;

Requests *requests_new(Store *store, Grants *grants, Log *log, Clients *clients);

/* A new run's queue. `run` and `broker` must last until it is closed. */
RequestQueue *requests_open_queue(Requests *requests, const RunInfo *run, Peer *broker);
void requests_close_queue(Requests *requests, RequestQueue *queue);

/* The floating aa{sv} of ListPending. */
GVariant *requests_list(const Requests *requests);

/* After a failure the request still waits, except where a deny could not be stored. */
bool requests_answer(Requests *requests, const Answer *answer, GError **error);

/* The floating aa{sv} of ListMissed. */
GVariant *requests_list_missed(const Requests *requests);

/* Whether a request has gone unanswered, and can still be allowed. */
bool requests_have_unanswered(const Requests *requests);

/* Allows a request that has ended, and takes back the user's deny of it. */
bool requests_allow_missed(Requests *requests, const Answer *answer, GError **error);

/*
 * Brings every run in line with a grant that the user has made unasked: it lifts their Deny answers that oppose it, and
 * releases the calls that it decides. It has just been stored, and has its ID.
 */
bool requests_settle(Requests *requests, const Grant *grant, Decider by, GError **error);
