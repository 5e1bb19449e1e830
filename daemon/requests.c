#include "daemon/requests.h"

#include "daemon/prompts.h"
#include "daemon/request.h"

enum {
    MAX_REQUESTS = 256,   /* of one run */
    MAX_UNANSWERED = 256, /* of one run in a minute, so that it can flood neither the screen nor the log */
};

static WaitingRequest *find_equal(const Run *run, Kind kind, const char *target) {
    for (guint i = 0; i < run->requests->len; i++) {
        WaitingRequest *request = run->requests->pdata[i];
        if (request->kind == kind && g_str_equal(request->target, target))
            return request;
    }
    return NULL;
}

/* Why a new request is not put to the user, or NULL. */
static const char *refusal(Run *run, Kind kind, const char *target) {
    gint64 now = g_get_monotonic_time();
    if (now >= run->minute_ends) {
        run->minute_ends = now + G_TIME_SPAN_MINUTE;
        run->unanswered = 0;
        request_forget_lapses(run);
    }
    const char *lapsed = request_lapsed(run, kind, target);
    if (lapsed && !(g_str_equal(lapsed, "nobody") && run->service->watchers))
        return lapsed;
    if (!prompts_are_possible(run))
        return "nobody";
    return run->requests->len >= MAX_REQUESTS || run->unanswered >= MAX_UNANSWERED ? "busy" : NULL;
}

bool requests_on_ask(const Message *message, GError **error) {
    guint64 token;
    guint32 generation;
    g_autoptr(GVariant) asked = NULL;
    g_variant_get(message->arguments, "(tu@a{sv})", &token, &generation, &asked);
    const char *target = field_get(asked, "target"), *path = field_get(asked, "path");
    Kind kind;
    if (!kind_parse_asked(field_get(asked, "kind") ?: "", &kind, error))
        return false;
    if (!target || !path)
        return fail(error, "a request needs a target and a path");
    if (generation != atomic_load(message->service->generation))
        return message_reply(message, "(s)", "changed");

    WaitingRequest *request = find_equal(message->run, kind, target);
    if (!request) {
        const char *outcome = refusal(message->run, kind, target);
        if (outcome)
            return message_reply(message, "(s)", outcome);
        request = waiting_request_new(message->run, kind, asked);
        prompts_refresh(message->run);
    }
    request_join(request, token, path, message->reply);
    return true;
}

bool requests_on_withdraw(const Message *message, GError **error G_GNUC_UNUSED) {
    guint64 token;
    g_variant_get(message->arguments, "(t)", &token);
    for (guint i = 0; i < message->run->requests->len; i++) {
        WaitingRequest *request = message->run->requests->pdata[i];
        for (guint j = request->waiters->len; j-- > 0;)
            if (((Waiter *)request->waiters->pdata[j])->token == token)
                request_release(request, j, "withdrawn");
        request_expect_rejoin(request);
    }
    return message_reply(message, "()");
}

void requests_end_run(Run *run) {
    while (run->requests->len)
        request_end(run->requests->pdata[0], "withdrawn", "deny", "withdrawn");
}

GPtrArray *requests_all(const Service *service) {
    GPtrArray *all = g_ptr_array_new();
    for (guint i = 0; i < service->runs->len; i++)
        g_ptr_array_extend(all, ((Run *)service->runs->pdata[i])->requests, NULL, NULL);
    return all;
}

bool requests_on_list(const Message *message, GError **error G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) all = requests_all(message->service);
    return message_reply(message, "(@aa{sv})", waiting_request_list(all));
}
