/* The requests of every run, and what ends them: the user's answer, or any other grant that decides them. */
#pragma once

#include "daemon/grants/grants.h"
#include "daemon/requests/queue.h"

typedef struct Requests Requests;

Requests *requests_new(Store *store, Grants *grants, Log *log, const Clients *clients);

/* A new run's queue. `run` and `broker` must last until it is closed. */
RequestQueue *requests_open_queue(Requests *requests, const RunInfo *run, Peer *broker);
void requests_close_queue(Requests *requests, RequestQueue *queue);

/* The floating aa{sv} of ListPending. */
GVariant *requests_list(const Requests *requests);

/* After a failure the request still waits, except where a deny could not be stored. */
bool requests_answer(Requests *requests, const Answer *answer, GError **error);

/* Releases the calls, in every run, that a grant decides. It has just been stored, and has its ID. */
void requests_settle(Requests *requests, const Grant *grant, Decider by);
