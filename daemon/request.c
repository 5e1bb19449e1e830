#include "daemon/request.h"

#include "daemon/audit.h"
#include "daemon/prompts.h"
#include "policy/config/identity.h"
#include "policy/rules/net.h"
#include "protocol/wording/words.h"

enum { REJOIN_MS = 400 }; /* A signal restarts a paused call; its prompt should not flicker. */

#define DEFAULT_TIMEOUT (2 * G_TIME_SPAN_MINUTE)
#define LAPSE_HOLDS G_TIME_SPAN_MINUTE

static char *wider_domain(const char *target) {
    const char *domain = net_is_name(target) ? strchr(target, '.') : NULL, *top = strrchr(target, '.');
    if (!domain || domain == top)
        return NULL;
    bool is_registry = strlen(top) == strlen(".uk") && strlen(domain) <= strlen(".org.uk");
    return is_registry ? NULL : g_strconcat("*", domain, NULL);
}

typedef struct {
    gint64 until;
    const char *outcome;
} Lapse;

static char *lapse_key(Kind kind, const char *target) {
    return g_strconcat(kind_name(kind), " ", target, NULL);
}

void request_release(WaitingRequest *request, guint index, const char *outcome) {
    Waiter *waiter = g_ptr_array_remove_index(request->waiters, index);
    reply_send(waiter->reply, "", g_variant_new("(s)", outcome));
    g_free(waiter->path);
    g_free(waiter);
}

/* `grant` is the one that answers the request, or NULL. */
static void request_log(const WaitingRequest *request, const char *event, const char *verdict, const char *by,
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

static void waiting_request_free(WaitingRequest *request, const char *outcome) {
    while (request->waiters->len)
        request_release(request, request->waiters->len - 1, outcome);

    g_ptr_array_remove(request->run->requests, request);
    g_clear_handle_id(&request->timeout, g_source_remove);
    g_clear_handle_id(&request->rejoin, g_source_remove);
    g_clear_pointer(&request->popup, popup_close);
    g_ptr_array_unref(request->waiters);
    g_variant_unref(request->fields);
    g_free(request);
}

void request_end(WaitingRequest *request, const char *outcome, const char *verdict, const char *by) {
    request_log(request, "answer", verdict, by, NULL);
    waiting_request_free(request, outcome);
}

void request_end_by_grant(WaitingRequest *request, const Grant *grant, const char *by) {
    request_log(request, "answer", (grant->verdict == VERDICT_DENY) ? "deny" : "allow", by, grant);
    waiting_request_free(request, "changed");
}

void request_lapse(WaitingRequest *request, const char *outcome) {
    Lapse lapse = {g_get_monotonic_time() + LAPSE_HOLDS, outcome};
    g_hash_table_insert(request->run->lapsed, lapse_key(request->kind, request->target),
                        g_memdup2(&lapse, sizeof lapse));
    request->run->unanswered++;
    request_end(request, outcome, "deny", outcome);
}

const char *request_lapsed(const Run *run, Kind kind, const char *target) {
    g_autofree char *key = lapse_key(kind, target);
    const Lapse *lapse = g_hash_table_lookup(run->lapsed, key);
    return lapse && lapse->until > g_get_monotonic_time() ? lapse->outcome : NULL;
}

static gboolean lapse_is_over(gpointer key G_GNUC_UNUSED, gpointer lapse, gpointer unused G_GNUC_UNUSED) {
    return ((Lapse *)lapse)->until <= g_get_monotonic_time();
}

void request_forget_lapses(Run *run) {
    g_hash_table_foreach_remove(run->lapsed, lapse_is_over, NULL);
}

static void on_timeout(gpointer data) {
    WaitingRequest *request = data;
    Run *run = request->run;
    request->timeout = 0;
    request_lapse(request, "timeout");
    prompts_refresh(run);
}

static void on_abandoned(gpointer data) {
    WaitingRequest *request = data;
    Run *run = request->run;
    request->rejoin = 0;
    run->unanswered++;
    request_end(request, "withdrawn", "deny", "withdrawn");
    prompts_refresh(run);
}

void request_expect_rejoin(WaitingRequest *request) {
    if (!request->waiters->len && !request->rejoin)
        request->rejoin = g_timeout_add_once(REJOIN_MS, on_abandoned, request);
}

WaitingRequest *waiting_request_new(Run *run, Kind kind, GVariant *asked) {
    gint64 now = g_get_real_time(), timeout = run->timeout ?: DEFAULT_TIMEOUT;
    g_autofree char *id = id_new();
    g_autofree char *summary = words_summary(run->agent, kind, field_get(asked, "target"));

    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(asked);
    g_variant_dict_insert(&fields, "id", "s", id);
    g_variant_dict_insert(&fields, "run", "s", run->id);
    g_variant_dict_insert(&fields, "agent", "s", run->agent);
    if (run->project)
        g_variant_dict_insert(&fields, "project", "^ay", run->project);
    g_autofree char *wider =
        kind == KIND_NET && !field_get(asked, "guard") ? wider_domain(field_get(asked, "target")) : NULL;
    if (wider)
        g_variant_dict_insert(&fields, "wider", "^ay", wider);
    g_variant_dict_insert(&fields, "summary", "s", summary);
    g_variant_dict_insert(&fields, "created", "x", now);
    g_variant_dict_insert(&fields, "expires", "x", now + timeout);

    WaitingRequest *request = g_new0(WaitingRequest, 1);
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

void request_join(WaitingRequest *request, guint64 token, const char *path, Reply reply) {
    g_clear_handle_id(&request->rejoin, g_source_remove);
    g_ptr_array_add(request->waiters, g_memdup2(&(Waiter){token, g_strdup(path), reply}, sizeof(Waiter)));
}

GVariant *waiting_request_list(const GPtrArray *requests) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (guint i = 0; i < requests->len; i++)
        g_variant_builder_add_value(&list, ((WaitingRequest *)requests->pdata[i])->fields);
    return g_variant_builder_end(&list);
}
