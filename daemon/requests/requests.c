#include "daemon/requests/requests.h"

#include "daemon/requests/answers.h"
#include "protocol/remark.h"

#include <syslog.h>

struct Requests {
    Grants *grants;
    QueueContext context;
    GPtrArray *queues;
};

static void on_notification_answer(const Answer *answer, void *requests) {
    g_autoptr(GError) error = NULL;
    if (!requests_answer(requests, answer, &error))
        syslog(LOG_WARNING, "%s", error->message);
}

Requests *requests_new(Store *store, Grants *grants, Log *log, const Clients *clients) {
    Requests *requests = g_new0(Requests, 1);
    requests->grants = grants;
    requests->context = (QueueContext){store, log, clients, on_notification_answer, requests};
    requests->queues = g_ptr_array_new();
    return requests;
}

RequestQueue *requests_open_queue(Requests *requests, const RunInfo *run, Peer *broker) {
    RequestQueue *queue = request_queue_new(&requests->context, run, broker);
    g_ptr_array_add(requests->queues, queue);
    return queue;
}

void requests_close_queue(Requests *requests, RequestQueue *queue) {
    g_ptr_array_remove(requests->queues, queue);
    request_queue_free(queue);
}

GVariant *requests_list(const Requests *requests) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (guint i = 0; i < requests->queues->len; i++)
        request_queue_add_to_list(requests->queues->pdata[i], &list);
    return g_variant_builder_end(&list);
}

static bool queue_holds_grant(const RequestQueue *queue, const Grant *grant) {
    const RunInfo *run = request_queue_run(queue);
    return grant_is_for(grant, run->agent, run->project, run->repository, run->id);
}

/* Settles the grant in every queue but `except`, which may be NULL. */
static void settle_others(Requests *requests, const RequestQueue *except, const Grant *grant, Decider by) {
    for (guint i = 0; i < requests->queues->len; i++) {
        RequestQueue *queue = requests->queues->pdata[i];
        if (queue == except || !queue_holds_grant(queue, grant))
            continue;

        request_queue_settle(queue, grant, by);
        request_queue_update(queue);
    }
}

void requests_settle(Requests *requests, const Grant *grant, Decider by) {
    settle_others(requests, NULL, grant, by);
}

static void keep_note(RequestQueue *queue, const Pending *pending, Verdict verdict, const char *grant) {
    if (verdict == VERDICT_DENY)
        notes_keep(request_queue_notes(queue), pending->request, grant, pending->note);
}

/* A target whose grant cannot be stored is simply asked about again. */
static void add_other_grants(Requests *requests, RequestQueue *queue, const Pending *pending, const Grant *first,
                             Decider by) {
    for (char **target = pending->request->others; target && *target; target++) {
        Grant grant = *first;
        grant.id = NULL;
        grant.target = *target;
        if (!grant_target_is_valid(&grant))
            continue;

        g_autoptr(GError) error = NULL;
        g_autoptr(GrantAddition) added = grants_add(requests->grants, &grant, request_queue_run(queue), by, &error);
        if (added)
            keep_note(queue, pending, grant.verdict, added->id);
        else
            syslog(LOG_WARNING, "%s", error->message);
    }
}

/* The grant borrows the request's strings, so the request's own queue is left for the caller to update. */
static bool apply_answer(Requests *requests, RequestQueue *queue, Pending *pending, const Answer *answer,
                         GError **error) {
    g_autofree char *target = answer_choose_target(answer, pending->request, error);
    if (!target)
        return false;

    g_free(pending->note);
    pending->note = remark_new(answer->note);

    if (!answer_needs_grant(answer, pending->request)) {
        keep_note(queue, pending, answer->verdict, NULL);
        request_queue_end_without_grant(queue, pending, answer->verdict, answer->by);
        return true;
    }

    Grant grant;
    if (!answer_make_grant(answer, request_queue_run(queue), pending->request, target, &grant, error))
        return false;

    g_autoptr(GrantAddition) added = grants_add(requests->grants, &grant, request_queue_run(queue), answer->by, error);
    if (!added) {
        /* A full disk must not keep the user from saying no. */
        keep_note(queue, pending, answer->verdict, NULL);
        if (answer->verdict == VERDICT_DENY)
            request_queue_end_unanswered(queue, pending, ASK_UNSAVED);
        return false;
    }

    grant.id = added->id;
    keep_note(queue, pending, grant.verdict, grant.id);
    add_other_grants(requests, queue, pending, &grant, answer->by);
    request_queue_end_by_grant(queue, pending, &grant, answer->by);
    request_queue_settle(queue, &grant, answer->by);
    settle_others(requests, queue, &grant, answer->by);
    return true;
}

bool requests_answer(Requests *requests, const Answer *answer, GError **error) {
    for (guint i = 0; i < requests->queues->len; i++) {
        RequestQueue *queue = requests->queues->pdata[i];
        Pending *pending = request_queue_find(queue, answer->request);
        if (!pending)
            continue;

        bool succeeded = apply_answer(requests, queue, pending, answer, error);
        request_queue_update(queue);
        return succeeded;
    }
    return fail(error, "no waiting request has the ID '%s'; see askfirst pending", answer->request);
}
