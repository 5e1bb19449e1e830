/*
 * The requests of one run. Equal ones are merged, and a run that asks too much is refused.
 *
 * A request that ends has its answer logged and its calls released, and can no longer be found. It is freed in one
 * place only, request_queue_update(), which whoever has changed a queue calls last. So a Pending stays valid until
 * then.
 */
#pragma once

#include "daemon/log/log.h"
#include "daemon/requests/missed.h"
#include "daemon/requests/notes.h"
#include "daemon/requests/pending.h"
#include "protocol/grant.h"

typedef struct RequestQueue RequestQueue;

/* What all queues share. */
typedef struct {
    Store *store;
    Log *log;
    Clients *clients;
    Missed *missed;
    void (*on_answer)(const Answer *answer, void *data); /* for one that the user gave in a notification */
    void (*on_update)(void *data);                       /* at the end of each request_queue_update() */
    void *data;
} QueueContext;

/* All three must outlast the queue. */
RequestQueue *request_queue_new(const QueueContext *context, const RunInfo *run, Peer *broker);

/* Withdraws what still waits. */
void request_queue_free(RequestQueue *queue);

const RunInfo *request_queue_run(const RequestQueue *queue);
Notes *request_queue_notes(const RequestQueue *queue);

/* The Pendings that wait, oldest first. */
const GPtrArray *request_queue_waiting(const RequestQueue *queue);

/* Adds the waiting requests to a GVariantBuilder of aa{sv}. */
void request_queue_add_to_list(const RequestQueue *queue, GVariantBuilder *list);

/* The waiting request with this ID, or NULL. */
Pending *request_queue_find(const RequestQueue *queue, const char *id);

/* A broker's Ask and Withdraw. They need no update. */
void request_queue_ask(RequestQueue *queue, const Request *asked, guint64 token, Reply reply);
void request_queue_withdraw(RequestQueue *queue, guint64 token);

/* Ends a request with the grant that decides it. Its calls are judged again, and those that it does not cover ask anew.
 */
void request_queue_end_by_grant(RequestQueue *queue, Pending *pending, const Grant *grant, Decider by);

/* Ends a request for a URL, which no grant stands for. */
void request_queue_end_without_grant(RequestQueue *queue, Pending *pending, Verdict verdict, Decider by);

/* Ends a request with a denial that is not stored. */
void request_queue_end_unanswered(RequestQueue *queue, Pending *pending, AskResult result);

/* Releases the calls, and ends the requests, that a new grant of the run decides. */
void request_queue_settle(RequestQueue *queue, const Grant *grant, Decider by);

/* Frees the requests that have ended, and shows the user the others. */
void request_queue_update(RequestQueue *queue);
