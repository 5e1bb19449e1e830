#include "daemon/requests/queue.h"

#include "daemon/requests/prompts.h"
#include "daemon/requests/settlement.h"
#include "daemon/requests/throttle.h"

enum {
    MAX_WAITING = 256,
    REJOIN_MS = 400, /* A signal restarts a paused call, and its prompt should not flicker. */
};

struct RequestQueue {
    const QueueContext *context;
    const RunInfo *run;
    Peer *broker;
    GPtrArray *waiting; /* of Pending, oldest first */
    GPtrArray *ended;   /* of Pending, which the next update frees */
    Throttle *throttle;
    Notes *notes;
};

RequestQueue *request_queue_new(const QueueContext *context, const RunInfo *run, Peer *broker) {
    RequestQueue *queue = g_new0(RequestQueue, 1);
    queue->context = context;
    queue->run = run;
    queue->broker = broker;
    queue->waiting = g_ptr_array_new();
    queue->ended = g_ptr_array_new_with_free_func((GDestroyNotify)pending_free);
    queue->throttle = throttle_new();
    queue->notes = notes_new(context->store, run);
    return queue;
}

void request_queue_free(RequestQueue *queue) {
    while (queue->waiting->len > 0)
        request_queue_end_unanswered(queue, queue->waiting->pdata[0], ASK_WITHDRAWN);

    g_ptr_array_unref(queue->waiting);
    g_ptr_array_unref(queue->ended);
    throttle_free(queue->throttle);
    notes_free(queue->notes);
    g_free(queue);
}

const RunInfo *request_queue_run(const RequestQueue *queue) {
    return queue->run;
}

Notes *request_queue_notes(const RequestQueue *queue) {
    return queue->notes;
}

const GPtrArray *request_queue_waiting(const RequestQueue *queue) {
    return queue->waiting;
}

void request_queue_add_to_list(const RequestQueue *queue, GVariantBuilder *list) {
    pending_add_to_list(queue->waiting, list);
}

Pending *request_queue_find(const RequestQueue *queue, const char *id) {
    for (guint i = 0; i < queue->waiting->len; i++) {
        Pending *pending = queue->waiting->pdata[i];
        if (g_str_equal(pending->request->id, id))
            return pending;
    }
    return NULL;
}

/* Ending a request */

static LogEntry entry_for(LogEvent event, const Request *request) {
    return (LogEntry){
        .event = event,
        .request = request->id,
        .kind = &request->kind,
        .target = request->target,
        .path = request->path,
        .program = request->program,
        .party = request->party,
        .command = request->command,
        .reason = request->reason,
    };
}

/* `grant` is the one that decides the request, or NULL. */
static void log_answer(RequestQueue *queue, const Pending *pending, Verdict verdict, Decider by, const Grant *grant) {
    LogEntry entry = entry_for(LOG_EVENT_ANSWER, pending->request);
    entry.verdict = &verdict;
    entry.by = &by;
    if (verdict == VERDICT_DENY)
        entry.note = pending->note;
    if (grant) {
        entry.grant = grant->id;
        entry.scope = &grant->scope;
    }
    log_add(queue->context->log, &entry, queue->run);
}

static void end_request(RequestQueue *queue, Pending *pending, AskResult result) {
    pending_release_all(pending, result);
    g_ptr_array_remove(queue->waiting, pending);
    g_ptr_array_add(queue->ended, pending);
}

void request_queue_end_by_grant(RequestQueue *queue, Pending *pending, const Grant *grant, Decider by) {
    log_answer(queue, pending, grant->verdict, by, grant);
    end_request(queue, pending, ASK_CHANGED);
}

void request_queue_end_without_grant(RequestQueue *queue, Pending *pending, Verdict verdict, Decider by) {
    log_answer(queue, pending, verdict, by, NULL);

    /* One yes opens one page, or installs one change: the other calls that wait for the same are refused. */
    if (verdict == VERDICT_ALLOW)
        pending_approve_first(pending);
    end_request(queue, pending, ASK_REFUSED);
}

void request_queue_end_unanswered(RequestQueue *queue, Pending *pending, AskResult result) {
    if (result == ASK_TIMEOUT)
        missed_add(queue->context->missed, pending->request, queue->run, MISS_TIMEOUT);
    if (result == ASK_NOBODY)
        missed_add(queue->context->missed, pending->request, queue->run, MISS_NOBODY);

    throttle_note(queue->throttle, pending->request, result, g_get_monotonic_time());
    log_answer(queue, pending, VERDICT_DENY, ask_result_decider(result), NULL);
    end_request(queue, pending, result);
}

/* Timers and popups */

static void on_timeout(gpointer data) {
    Pending *pending = data;
    RequestQueue *queue = pending->queue;
    pending->timeout_timer = 0;

    prompts_tell_of_timeout(queue->run, queue->broker, pending->request);
    request_queue_end_unanswered(queue, pending, ASK_TIMEOUT);
    request_queue_update(queue);
}

static void on_no_rejoin(gpointer data) {
    Pending *pending = data;
    RequestQueue *queue = pending->queue;
    pending->rejoin_timer = 0;

    request_queue_end_unanswered(queue, pending, ASK_WITHDRAWN);
    request_queue_update(queue);
}

/* A request for which no call waits is withdrawn, unless one joins it soon. */
static void expect_rejoin(Pending *pending) {
    if (pending->calls->len == 0 && !pending->rejoin_timer)
        pending->rejoin_timer = g_timeout_add_once(REJOIN_MS, on_no_rejoin, pending);
}

static void on_popup_done(PopupResult result, void *data) {
    Pending *pending = data;
    RequestQueue *queue = pending->queue;
    const QueueContext *context = queue->context;
    pending->popup = NULL;

    /* An answer takes the same way as one from a client, which ends in an update, so it gets a request of its own. */
    g_autoptr(Request) request = request_copy(pending->request);
    Answer answer;
    if (prompts_read_answer(result, request, &answer))
        context->on_answer(&answer, context->data);
    else if (result == POPUP_UNAVAILABLE && !prompts_wait_without_popup(queue->run, context->clients))
        request_queue_end_unanswered(queue, pending, ASK_NOBODY);

    request_queue_update(queue);
}

void request_queue_update(RequestQueue *queue) {
    g_ptr_array_set_size(queue->ended, 0);
    prompts_show(queue->run, queue->broker, queue->waiting, on_popup_done);
    queue->context->on_update(queue->context->data);
}

/* The broker's calls */

static Pending *find_equal(const RequestQueue *queue, const Request *asked) {
    for (guint i = 0; i < queue->waiting->len; i++) {
        Pending *pending = queue->waiting->pdata[i];
        if (requests_are_equal(pending->request, asked))
            return pending;
    }
    return NULL;
}

/* Whether a new request is kept from the user; and if so, what its call is told. */
static bool is_refused(const RequestQueue *queue, const Request *asked, AskResult *result) {
    const Clients *clients = queue->context->clients;
    gint64 now = g_get_monotonic_time();

    if (throttle_find(queue->throttle, asked, now, result)) {
        bool somebody_has_come = *result == ASK_NOBODY && clients_have_watcher(clients);
        if (!somebody_has_come)
            return true;
    }
    if (!prompts_are_possible(queue->run, clients)) {
        *result = ASK_NOBODY;
        return true;
    }
    if (queue->waiting->len >= MAX_WAITING || throttle_is_exhausted(queue->throttle, now)) {
        *result = ASK_BUSY;
        return true;
    }
    return false;
}

static Pending *add_request(RequestQueue *queue, const Request *asked) {
    Pending *pending = pending_new(asked, queue->run);
    gint64 timeout = pending->request->expires - pending->request->created;
    pending->queue = queue;
    pending->timeout_timer = g_timeout_add_once(timeout / G_TIME_SPAN_MILLISECOND, on_timeout, pending);
    g_ptr_array_add(queue->waiting, pending);

    LogEntry entry = entry_for(LOG_EVENT_REQUEST, pending->request);
    log_add(queue->context->log, &entry, queue->run);
    return pending;
}

/* A request that nobody could be asked about never waits, and gets an ID only so that it can be allowed later. */
static void keep_unasked(RequestQueue *queue, const Request *asked) {
    const QueueContext *context = queue->context;
    if (missed_find_equal(context->missed, asked, queue->run))
        return;

    Pending *pending = pending_new(asked, queue->run);
    missed_add(context->missed, pending->request, queue->run, MISS_NOBODY);
    pending_free(pending);
    clients_announce_change(context->clients);
}

void request_queue_ask(RequestQueue *queue, const Request *asked, guint64 token, Reply reply) {
    Pending *equal = find_equal(queue, asked);
    if (equal) {
        pending_add_call(equal, token, asked->path, reply);
        return;
    }

    AskResult refusal;
    if (is_refused(queue, asked, &refusal)) {
        if (refusal == ASK_NOBODY)
            keep_unasked(queue, asked);
        reply_ask_result(reply, refusal);
        return;
    }

    Pending *pending = add_request(queue, asked);
    pending_add_call(pending, token, asked->path, reply);
    request_queue_update(queue);
}

void request_queue_withdraw(RequestQueue *queue, guint64 token) {
    for (guint i = 0; i < queue->waiting->len; i++) {
        Pending *pending = queue->waiting->pdata[i];
        pending_release_withdrawn(pending, token);
        expect_rejoin(pending);
    }
}

/* A new grant */

static void settle_request(RequestQueue *queue, Pending *pending, const Grant *grant, Decider by) {
    switch (settlement_of(grant, pending->request)) {
    case SETTLES_NOTHING:
        break;
    case SETTLES_SOME_CALLS: {
        guint released = pending_release_covered(pending, grant->target);
        if (released > 0 && pending->calls->len == 0)
            request_queue_end_by_grant(queue, pending, grant, by);
        break;
    }
    case SETTLES_REQUEST:
        request_queue_end_by_grant(queue, pending, grant, by);
        break;
    case SETTLES_IF_GUARD_YIELDS:
        /* If the guard stays, the calls come back before the prompt goes. */
        pending_release_all(pending, ASK_CHANGED);
        expect_rejoin(pending);
        break;
    }
}

void request_queue_settle(RequestQueue *queue, const Grant *grant, Decider by) {
    /* The loop goes backwards, since a request that ends leaves the array. */
    for (int i = (int)queue->waiting->len - 1; i >= 0; i--)
        settle_request(queue, queue->waiting->pdata[i], grant, by);
}
