/* A request that waits for the user, and the paused calls that wait for it. */
#pragma once

#include "daemon/desktop/popup.h"
#include "daemon/peers/reply.h"
#include "protocol/answer.h"
#include "protocol/request.h"
#include "protocol/run_info.h"

typedef struct {
    void *queue; /* the RequestQueue that owns it, for its timers and its popup */
    Request *request;
    GPtrArray *calls;
    guint timeout_timer;
    guint rejoin_timer; /* It runs while no call waits. */
    char *note;         /* what the user gave with a deny, or NULL */
    Popup *popup;
    bool was_shown;     /* It stays set after a dismissal, so that the prompt does not come back. */
    bool was_in_notice; /* A notice has counted it while it was out of sight. */
} Pending;

/* Copies what a broker has asked, and fills in the daemon's part of the Request. No call waits yet. */
Pending *pending_new(const Request *asked, const RunInfo *run);

/* Stops its timers and closes its popup. Its calls must have been released. */
void pending_free(Pending *pending);

/* `token` is the broker's name for the call, and `path` is what the call needs. */
void pending_add_call(Pending *pending, guint64 token, const char *path, Reply reply);

void pending_release_all(Pending *pending, AskResult result);
void pending_release_withdrawn(Pending *pending, guint64 token);

/* Has the calls that lie within `target` judged again, and returns their number. */
guint pending_release_covered(Pending *pending, const char *target);

/* Lets the oldest call go ahead, if there is one. */
void pending_approve_first(Pending *pending);

/* Whether two requests of one run are the same question. */
bool requests_are_equal(const Request *one, const Request *other);

/* Adds the requests of an array of Pending to a GVariantBuilder of aa{sv}. */
void pending_add_to_list(const GPtrArray *pendings, GVariantBuilder *list);

/* Answers a broker's Ask. */
void reply_ask_result(Reply reply, AskResult result);
