#include "daemon/service/requests.h"

#include "daemon/service/audit.h"
#include "daemon/service/grants.h"
#include "ui/notify/popup.h"
#include "ui/words.h"

#include <syslog.h>

enum {
    MAX_REQUESTS = 256,   /* of one run */
    MAX_SHOWN = 3,        /* of one run */
    MAX_UNANSWERED = 256, /* of one run in a minute, so that it can flood neither the screen nor the log */
    REJOIN_MS = 400,      /* A signal restarts a paused call; its prompt should not flicker. */
};

#define DEFAULT_TIMEOUT (2 * G_TIME_SPAN_MINUTE)
#define LAPSE_HOLDS G_TIME_SPAN_MINUTE
#define ONCE_HOLDS (10 * G_TIME_SPAN_SECOND)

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
} Request;

typedef struct {
    gint64 until;
    const char *outcome;
} Lapse;

static void show_more(Run *run);

static char *lapse_key(Kind kind, const char *target) {
    return g_strconcat(kind_name(kind), " ", target, NULL);
}

static void release_waiter(Request *request, guint index, const char *outcome) {
    Waiter *waiter = g_ptr_array_remove_index(request->waiters, index);
    reply_send(waiter->reply, "", g_variant_new("(s)", outcome));
    g_free(waiter->path);
    g_free(waiter);
}

/* `grant` is the one that answers the request, or NULL. */
static void request_log(const Request *request, const char *event, const char *verdict, const char *by,
                        const Grant *grant) {
    g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(request->fields);
    g_variant_dict_remove(&entry, "expires");
    g_variant_dict_insert(&entry, "request", "s", request->id);
    if (verdict)
        g_variant_dict_insert(&entry, "verdict", "s", verdict);
    if (grant) {
        g_variant_dict_insert(&entry, "grant", "s", grant->id);
        g_variant_dict_insert(&entry, "scope", "s", scope_name(grant->scope));
    }
    audit_add(request->run->service, event, request->run, by, g_variant_dict_end(&entry));
}

static void request_free(Request *request, const char *outcome) {
    while (request->waiters->len)
        release_waiter(request, request->waiters->len - 1, outcome);

    g_ptr_array_remove(request->run->requests, request);
    g_clear_handle_id(&request->timeout, g_source_remove);
    g_clear_handle_id(&request->rejoin, g_source_remove);
    g_clear_pointer(&request->popup, popup_close);
    g_ptr_array_unref(request->waiters);
    g_variant_unref(request->fields);
    g_free(request);
}

static void request_end(Request *request, const char *outcome, const char *verdict, const char *by) {
    request_log(request, "answer", verdict, by, NULL);
    request_free(request, outcome);
}

static void request_end_by_grant(Request *request, const Grant *grant, const char *by) {
    request_log(request, "answer", grant->deny ? "deny" : "allow", by, grant);
    request_free(request, "changed");
}

/* Ends a request that nobody answered. That is no grant: it only keeps the same question away for a while. */
static void request_lapse(Request *request, const char *outcome) {
    Lapse lapse = {g_get_monotonic_time() + LAPSE_HOLDS, outcome};
    g_hash_table_insert(request->run->lapsed, lapse_key(request->kind, request->target),
                        g_memdup2(&lapse, sizeof lapse));
    request->run->unanswered++;
    request_end(request, outcome, "deny", outcome);
}

static void on_timeout(gpointer data) {
    Request *request = data;
    Run *run = request->run;
    request->timeout = 0;
    request_lapse(request, "timeout");
    show_more(run);
}

static void on_abandoned(gpointer data) {
    Request *request = data;
    Run *run = request->run;
    request->rejoin = 0;
    run->unanswered++;
    request_end(request, "withdrawn", "deny", "withdrawn");
    show_more(run);
}

static void expect_rejoin(Request *request) {
    if (!request->waiters->len && !request->rejoin)
        request->rejoin = g_timeout_add_once(REJOIN_MS, on_abandoned, request);
}

/* One yes opens one page: the other calls that wait for the same URL are refused. */
static bool answer_url(Request *request, const char *verdict, const char *by) {
    Run *run = request->run;
    bool allowed = g_str_equal(verdict, "allow");
    if (allowed && request->waiters->len)
        release_waiter(request, 0, "approved");
    request_end(request, "refused", allowed ? "allow" : "deny", by);
    show_more(run);
    return true;
}

static bool request_answer(Request *request, const char *verdict, Scope scope, const char *target, const char *by,
                           GError **error) {
    Run *run = request->run;
    if (request->kind == KIND_URL)
        return answer_url(request, verdict, by);
    if (scope == SCOPE_PROJECT && !run->project)
        return fail(error, "run %s has no project; use --scope run or --scope always", run->id);

    GVariantBuilder grant = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&grant, "agent", run->agent);
    field_bytes(&grant, "project", scope == SCOPE_ALWAYS ? NULL : run->project);
    field_text(&grant, "run", scope <= SCOPE_RUN ? run->id : NULL);
    field_text(&grant, "kind", kind_name(request->kind));
    field_bytes(&grant, "target", target);
    field_text(&grant, "scope", scope_name(scope));
    field_text(&grant, "verdict", verdict);
    field_number(&grant, "expires", scope == SCOPE_ONCE ? g_get_real_time() + ONCE_HOLDS : 0);
    g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_builder_end(&grant));
    request->answered = true;
    g_autofree char *id = grants_add(run->service, fields, run, by, error);
    if (id)
        return true;
    request->answered = false;
    if (g_str_equal(verdict, "deny")) { /* A full disk must not keep the user from saying no. */
        request_lapse(request, "unsaved");
        show_more(run);
    }
    return false;
}

static bool asks_in_terminal(const Run *run) {
    return g_strcmp0(field_get(run->info, "prompt"), "terminal") == 0;
}

static bool waits_without_popup(const Run *run) {
    return run->timeout || run->service->watchers || asks_in_terminal(run);
}

static void on_popup_done(PopupResult result, void *data) {
    Request *request = data;
    Run *run = request->run;
    request->popup = NULL;

    g_autoptr(GError) error = NULL;
    if (result == POPUP_UNAVAILABLE && !waits_without_popup(run)) {
        request_lapse(request, "nobody");
    } else if (result <= POPUP_DENY) {
        Scope scope = result != POPUP_REMEMBER ? SCOPE_RUN : run->project ? SCOPE_PROJECT : SCOPE_ALWAYS;
        if (!request_answer(request, result == POPUP_DENY ? "deny" : "allow", scope, request->target, "notification",
                            &error))
            syslog(LOG_WARNING, "%s", error->message);
    }
    show_more(run);
}

static void add_fields(GVariantBuilder *list, const GPtrArray *requests) {
    for (guint i = 0; i < requests->len; i++)
        g_variant_builder_add_value(list, ((Request *)requests->pdata[i])->fields);
}

static void show_more(Run *run) {
    if (asks_in_terminal(run)) {
        GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
        add_fields(&list, run->requests);
        peer_send(run->peer, 0, "Requests", g_variant_new("(aa{sv})", &list));
    }
    guint on_screen = 0;
    for (guint i = 0; popup_is_possible(run->info) && i < run->requests->len && on_screen < MAX_SHOWN; i++) {
        Request *request = run->requests->pdata[i];
        if (!request->shown)
            request->popup = popup_open(run->info, request->fields, on_popup_done, request);
        request->shown = true;
        on_screen += request->popup != NULL;
    }
}

static Request *request_new(Run *run, Kind kind, GVariant *asked) {
    gint64 now = g_get_real_time(), timeout = run->timeout ?: DEFAULT_TIMEOUT;
    /* Random, so that an ID from an old prompt or an earlier daemon does not answer another request. */
    g_autofree char *id = g_strdup_printf("%08x", g_random_int());
    g_autofree char *summary = words_summary(run->agent, kind, field_get(asked, "target"));

    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(asked);
    g_variant_dict_insert(&fields, "id", "s", id);
    g_variant_dict_insert(&fields, "run", "s", run->id);
    g_variant_dict_insert(&fields, "agent", "s", run->agent);
    if (run->project)
        g_variant_dict_insert(&fields, "project", "^ay", run->project);
    g_variant_dict_insert(&fields, "summary", "s", summary);
    g_variant_dict_insert(&fields, "created", "x", now);
    g_variant_dict_insert(&fields, "expires", "x", now + timeout);

    Request *request = g_new0(Request, 1);
    request->run = run;
    request->fields = g_variant_ref_sink(g_variant_dict_end(&fields));
    request->id = field_get(request->fields, "id");
    request->target = field_get(request->fields, "target");
    request->guard = field_get(request->fields, "guard");
    request->kind = kind;
    request->waiters = g_ptr_array_new();
    request->timeout = g_timeout_add_once(timeout / G_TIME_SPAN_MILLISECOND, on_timeout, request);
    g_ptr_array_add(run->requests, request);
    request_log(request, "request", NULL, NULL, NULL);
    return request;
}

static Request *find_equal(const Run *run, Kind kind, const char *target) {
    for (guint i = 0; i < run->requests->len; i++) {
        Request *request = run->requests->pdata[i];
        if (request->kind == kind && g_str_equal(request->target, target))
            return request;
    }
    return NULL;
}

static gboolean lapse_is_over(gpointer key G_GNUC_UNUSED, gpointer lapse, gpointer now) {
    return ((Lapse *)lapse)->until <= *(gint64 *)now;
}

/* Why a new request is not put to the user, or NULL. */
static const char *refusal(Run *run, Kind kind, const char *target) {
    gint64 now = g_get_monotonic_time();
    if (now >= run->minute_ends) {
        run->minute_ends = now + G_TIME_SPAN_MINUTE;
        run->unanswered = 0;
        g_hash_table_foreach_remove(run->lapsed, lapse_is_over, &now);
    }
    g_autofree char *key = lapse_key(kind, target);
    const Lapse *lapse = g_hash_table_lookup(run->lapsed, key);
    if (lapse && lapse->until > now && !(g_str_equal(lapse->outcome, "nobody") && run->service->watchers))
        return lapse->outcome;
    if (!popup_is_possible(run->info) && !waits_without_popup(run))
        return "nobody";
    return run->requests->len >= MAX_REQUESTS || run->unanswered >= MAX_UNANSWERED ? "busy" : NULL;
}

bool requests_on_ask(const Message *message, GError **error) {
    guint64 token;
    guint32 generation;
    g_autoptr(GVariant) asked = NULL;
    g_variant_get(message->arguments, "(tu@a{sv})", &token, &generation, &asked);
    const char *target = field_get(asked, "target"), *path = field_get(asked, "path");
    const char *name = field_get(asked, "kind") ?: "";
    Kind kind = KIND_URL;
    if (!g_str_equal(name, kind_name(KIND_URL)) && !kind_parse(name, &kind, error))
        return false;
    if (!target || !path)
        return fail(error, "a request needs a target and a path");
    if (generation != atomic_load(message->service->generation))
        return message_reply(message, "(s)", "changed");

    Request *request = find_equal(message->run, kind, target);
    if (!request) {
        const char *outcome = refusal(message->run, kind, target);
        if (outcome)
            return message_reply(message, "(s)", outcome);
        request = request_new(message->run, kind, asked);
        show_more(message->run);
    }
    g_clear_handle_id(&request->rejoin, g_source_remove);
    g_ptr_array_add(request->waiters, g_memdup2(&(Waiter){token, g_strdup(path), message->reply}, sizeof(Waiter)));
    return true;
}

bool requests_on_withdraw(const Message *message, GError **error G_GNUC_UNUSED) {
    guint64 token;
    g_variant_get(message->arguments, "(t)", &token);
    for (guint i = 0; i < message->run->requests->len; i++) {
        Request *request = message->run->requests->pdata[i];
        for (guint j = request->waiters->len; j-- > 0;)
            if (((Waiter *)request->waiters->pdata[j])->token == token)
                release_waiter(request, j, "withdrawn");
        expect_rejoin(request);
    }
    return message_reply(message, "()");
}

static void request_settle(Request *request, const Grant *grant, const char *by) {
    Kind kind = request->kind;
    if (request->answered) {
        request_end_by_grant(request, grant, by);
        return;
    }
    if (!(grant->deny ? kind_includes(kind, grant->kind) : kind_includes(grant->kind, kind)))
        return;
    bool named = g_str_equal(grant->target, request->target);
    if (!grant->deny && !named && request->guard && !target_covers(kind, request->guard, grant->target)) {
        /* Only the broker knows whether this lifts the guard. If not, its calls come back before the prompt goes. */
        while (target_covers(kind, grant->target, request->target) && request->waiters->len)
            release_waiter(request, 0, "changed");
        expect_rejoin(request);
        return;
    }

    /* A grant narrower than the request may still be all that some of its calls need. */
    guint waiting = request->waiters->len;
    for (guint i = waiting; i-- > 0;)
        if (target_covers(kind, grant->target, ((Waiter *)request->waiters->pdata[i])->path))
            release_waiter(request, i, "changed");
    if (target_covers(kind, grant->target, request->target) || (waiting && !request->waiters->len))
        request_end_by_grant(request, grant, by);
}

void requests_settle(Service *service, const Grant *grant, const char *by) {
    for (guint i = 0; i < service->runs->len; i++) {
        Run *run = service->runs->pdata[i];
        if (!grant_is_for(grant, run->agent, run->project, run->id))
            continue;
        for (guint j = run->requests->len; j-- > 0;)
            request_settle(run->requests->pdata[j], grant, by);
        show_more(run);
    }
}

void requests_end_run(Run *run) {
    while (run->requests->len)
        request_end(run->requests->pdata[0], "withdrawn", "deny", "withdrawn");
}

static GPtrArray *all_requests(const Service *service) {
    GPtrArray *all = g_ptr_array_new();
    for (guint i = 0; i < service->runs->len; i++)
        g_ptr_array_extend(all, ((Run *)service->runs->pdata[i])->requests, NULL, NULL);
    return all;
}

bool requests_on_list(const Message *message, GError **error G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) all = all_requests(message->service);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    add_fields(&list, all);
    return message_reply(message, "(aa{sv})", &list);
}

/* What an answer is for: the request's target, or another that the user chose and that decides the same call. */
static char *choose_target(const Request *request, const char *chosen, bool allows, GError **error) {
    Kind kind = request->kind;
    if (!chosen || g_str_equal(chosen, request->target))
        return g_strdup(request->target);
    const char *path = field_get(request->fields, "path");
    g_autofree char *target = kind == KIND_URL ? g_strdup(chosen) : target_parse(kind, chosen, "/", NULL, error);
    if (!target)
        return NULL;
    if (!target_covers(kind, target, path))
        (void)fail(error, "%s does not cover %s, which the request is for", target, path);
    else if (allows && request->guard && !target_covers(kind, request->guard, target))
        (void)fail(error, "%s is guarded, and only a grant that names it allows it", request->guard);
    else
        return g_steal_pointer(&target);
    return NULL;
}

bool requests_on_answer(const Message *message, GError **error) {
    const char *id, *verdict, *scope_text;
    g_autoptr(GVariant) options = NULL;
    g_variant_get(message->arguments, "(&s&s&s@a{sv})", &id, &verdict, &scope_text, &options);
    const char *by = audit_surface(options, error);
    Scope scope;
    if (!by || !scope_parse(scope_text, &scope, error))
        return false;

    g_autoptr(GPtrArray) all = all_requests(message->service);
    for (guint i = 0; i < all->len; i++) {
        Request *request = all->pdata[i];
        if (!g_str_equal(request->id, id))
            continue;
        g_autofree char *target =
            choose_target(request, field_get(options, "target"), g_str_equal(verdict, "allow"), error);
        return target && request_answer(request, verdict, scope, target, by, error) && message_reply(message, "()");
    }
    return fail(error, "no waiting request has the ID '%s'; see askfirst pending", id);
}
