#include "daemon/requests/requests.h"

#include "daemon/requests/answers.h"
#include "daemon/requests/lifting.h"
#include "daemon/requests/reminders.h"
#include "protocol/remark.h"

#include <syslog.h>

struct Requests {
    Grants *grants;
    Missed *missed;
    Reminders *reminders;
    Lifter lifter;
    QueueContext context;
    GPtrArray *queues;
};

static void on_notification_answer(const Answer *answer, void *requests) {
    g_autoptr(GError) error = NULL;
    if (!requests_answer(requests, answer, &error))
        syslog(LOG_WARNING, "%s", error->message);
}

static void on_queue_update(void *data) {
    const Requests *requests = data;
    reminders_schedule(requests->reminders);
}

Requests *requests_new(Store *store, Grants *grants, Log *log, Clients *clients) {
    Requests *requests = g_new0(Requests, 1);
    requests->grants = grants;
    requests->queues = g_ptr_array_new();
    requests->missed = missed_new();
    requests->reminders = reminders_new(requests->queues, requests->missed);
    requests->lifter = (Lifter){store, grants, requests->missed};
    requests->context =
        (QueueContext){store, log, clients, requests->missed, on_notification_answer, on_queue_update, requests};
    return requests;
}

RequestQueue *requests_open_queue(Requests *requests, const RunInfo *run, Peer *broker) {
    RequestQueue *queue = request_queue_new(&requests->context, run, broker);
    g_ptr_array_add(requests->queues, queue);
    return queue;
}

void requests_close_queue(Requests *requests, RequestQueue *queue) {
    g_ptr_array_remove(requests->queues, queue);
    missed_note_end_of_run(requests->missed, request_queue_run(queue));
    request_queue_free(queue);
    reminders_schedule(requests->reminders);
}

GVariant *requests_list(const Requests *requests) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (guint i = 0; i < requests->queues->len; i++)
        request_queue_add_to_list(requests->queues->pdata[i], &list);
    return g_variant_builder_end(&list);
}

GVariant *requests_list_missed(const Requests *requests) {
    return missed_list(requests->missed);
}

bool requests_have_unanswered(const Requests *requests) {
    const GPtrArray *all = missed_all(requests->missed);
    for (guint i = 0; i < all->len; i++) {
        const Miss *miss = all->pdata[i];
        if (miss->cause != MISS_DENIED)
            return true;
    }
    return false;
}

static bool queue_holds_grant(const RequestQueue *queue, const Grant *grant) {
    const RunInfo *run = request_queue_run(queue);
    return grant_is_for(grant, run->agent, run->project, run->repository, run->id);
}

/* Settles the grant in every queue but `except`, which may be NULL. */
static void settle_others(Requests *requests, const RequestQueue *except, const Grant *grant, Decider by) {
    if (grant->verdict == VERDICT_ALLOW)
        missed_settle(requests->missed, grant);
    reminders_schedule(requests->reminders);

    for (guint i = 0; i < requests->queues->len; i++) {
        RequestQueue *queue = requests->queues->pdata[i];
        if (queue == except || !queue_holds_grant(queue, grant))
            continue;

        request_queue_settle(queue, grant, by);
        request_queue_update(queue);
    }
}

static bool lift_denies(Requests *requests, const Grant *allow, Decider by, GError **error) {
    for (guint i = 0; i < requests->queues->len; i++) {
        const RequestQueue *queue = requests->queues->pdata[i];
        if (!queue_holds_grant(queue, allow))
            continue;
        if (!lift_denies_of_run(&requests->lifter, request_queue_run(queue), allow, by, error))
            return false;
    }
    return true;
}

bool requests_settle(Requests *requests, const Grant *grant, Decider by, GError **error) {
    bool is_lifted = true;
    if (grant->verdict == VERDICT_ALLOW)
        is_lifted = lift_denies(requests, grant, by, error);
    else
        missed_disown_deny(requests->missed, grant->id);

    settle_others(requests, NULL, grant, by);
    return is_lifted;
}

/* An answer to a request that waits */

/* Keeps a deny's note for the run, and its request for the user, who may think again. `grant` is an ID, or NULL. */
static void keep_denial(Requests *requests, RequestQueue *queue, const Pending *pending, Verdict verdict,
                        const char *grant) {
    if (verdict != VERDICT_DENY)
        return;

    notes_keep(request_queue_notes(queue), pending->request, grant, pending->note);

    Miss *miss = missed_find(requests->missed, pending->request->id);
    if (!miss)
        miss = missed_add(requests->missed, pending->request, request_queue_run(queue), MISS_DENIED);
    if (grant)
        g_ptr_array_add(miss->denies, g_strdup(grant));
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
            keep_denial(requests, queue, pending, grant.verdict, added->id);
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
        keep_denial(requests, queue, pending, answer->verdict, NULL);
        request_queue_end_without_grant(queue, pending, answer->verdict, answer->by);
        return true;
    }

    Grant grant;
    if (!answer_make_grant(answer, request_queue_run(queue), pending->request, target, &grant, error))
        return false;

    g_autoptr(GrantAddition) added = grants_add(requests->grants, &grant, request_queue_run(queue), answer->by, error);
    if (!added) {
        /* A full disk must not keep the user from saying no. */
        keep_denial(requests, queue, pending, answer->verdict, NULL);
        if (answer->verdict == VERDICT_DENY)
            request_queue_end_unanswered(queue, pending, ASK_UNSAVED);
        return false;
    }

    grant.id = added->id;
    keep_denial(requests, queue, pending, grant.verdict, grant.id);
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

/* An allow for a request that has ended */

static bool check_late_answer(const Answer *answer, const Miss *miss, GError **error) {
    const Request *request = miss->request;
    if (answer->verdict != VERDICT_ALLOW)
        return fail(error, "request %s has ended, and can only be allowed", answer->request);
    if (request->kind == KIND_URL)
        return fail(
            error, "a web page can be allowed only while its request waits; askfirst pending --missed has its address");

    bool is_for_run = answer->scope == SCOPE_ONCE || answer->scope == SCOPE_RUN;
    if (is_for_run && miss->run_has_ended)
        return fail(error, "the run of request %s has ended; to allow it for the next ones, add --scope %s",
                    answer->request, scope_name(request->project ? SCOPE_PROJECT : SCOPE_ALWAYS));
    if (!answer_needs_grant(answer, request))
        return fail(error, "the change of request %s is gone, so it cannot be allowed once; use --scope run",
                    answer->request);
    return true;
}

static bool add_late_grant(Requests *requests, Grant grant, const RunInfo *run, Decider by, GError **error) {
    g_autoptr(GrantAddition) added = grants_add(requests->grants, &grant, run, by, error);
    if (!added)
        return false;

    grant.id = added->id;
    return requests_settle(requests, &grant, by, error);
}

static bool add_late_grants(Requests *requests, const Miss *miss, Grant grant, Decider by, GError **error) {
    if (!add_late_grant(requests, grant, miss->run, by, error))
        return false;

    for (char **target = miss->request->others; target && *target; target++) {
        grant.target = *target;
        if (!grant_target_is_valid(&grant))
            continue;
        if (!add_late_grant(requests, grant, miss->run, by, error))
            return false;
    }
    return true;
}

bool requests_allow_missed(Requests *requests, const Answer *answer, GError **error) {
    Miss *miss = missed_find(requests->missed, answer->request);
    if (!miss)
        return fail(error, "no request has the ID '%s'; see askfirst pending and askfirst pending --missed",
                    answer->request);
    if (!check_late_answer(answer, miss, error))
        return false;

    g_autofree char *target = answer_choose_target(answer, miss->request, error);
    if (!target)
        return false;

    Grant grant;
    if (!answer_make_grant(answer, miss->run, miss->request, target, &grant, error))
        return false;
    if (!lift_check_miss(&requests->lifter, miss, &grant, error))
        return false;
    if (!lift_denies_of_miss(&requests->lifter, miss, answer->by, error))
        return false;

    /* The grants borrow the request's strings, so it leaves the list before they could settle it. */
    missed_take(requests->missed, miss);
    if (!add_late_grants(requests, miss, grant, answer->by, error)) {
        missed_put_back(requests->missed, miss);
        return false;
    }

    miss_free(miss);
    return true;
}
