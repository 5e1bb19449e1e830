#include "daemon/answers.h"

#include "daemon/audit.h"
#include "daemon/grants.h"
#include "daemon/prompts.h"
#include "daemon/requests.h"
#include "policy/config/target.h"

#define ONCE_HOLDS (10 * G_TIME_SPAN_SECOND)

/* One yes opens one page: the other calls that wait for the same URL are refused. */
static bool answer_url(WaitingRequest *request, const char *verdict, const char *by) {
    Run *run = request->run;
    bool allowed = g_str_equal(verdict, "allow");
    if (allowed && request->waiters->len)
        request_release(request, 0, "approved");
    request_end(request, "refused", allowed ? "allow" : "deny", by);
    prompts_refresh(run);
    return true;
}

bool answers_apply(WaitingRequest *request, const char *verdict, Scope scope, const char *target, const char *by,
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
        prompts_refresh(run);
    }
    return false;
}

static void settle(WaitingRequest *request, const Grant *grant, const char *by) {
    Kind kind = request->kind;
    if (request->answered) {
        request_end_by_grant(request, grant, by);
        return;
    }
    if (!((grant->verdict == VERDICT_DENY) ? kind_includes(kind, grant->kind) : kind_includes(grant->kind, kind)))
        return;
    bool named = g_str_equal(grant->target, request->target);
    if (!(grant->verdict == VERDICT_DENY) && !named && request->guard &&
        !target_covers(kind, request->guard, grant->target)) {
        /* Only the broker knows whether this lifts the guard. If not, its calls come back before the prompt goes. */
        while (target_covers(kind, grant->target, request->target) && request->waiters->len)
            request_release(request, 0, "changed");
        request_expect_rejoin(request);
        return;
    }

    /* A grant narrower than the request may still be all that some of its calls need. */
    guint waiting = request->waiters->len;
    for (guint i = waiting; i-- > 0;)
        if (target_covers(kind, grant->target, ((Waiter *)request->waiters->pdata[i])->path))
            request_release(request, i, "changed");
    if (target_covers(kind, grant->target, request->target) || (waiting && !request->waiters->len))
        request_end_by_grant(request, grant, by);
}

void answers_settle(Service *service, const Grant *grant, const char *by) {
    for (guint i = 0; i < service->runs->len; i++) {
        Run *run = service->runs->pdata[i];
        if (!grant_is_for(grant, run->agent, run->project, run->id))
            continue;
        for (guint j = run->requests->len; j-- > 0;)
            settle(run->requests->pdata[j], grant, by);
        prompts_refresh(run);
    }
}

/* What an answer is for: the request's target, or another that the user chose and that decides the same call. */
static char *choose_target(const WaitingRequest *request, const char *chosen, bool allows, GError **error) {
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

bool answers_on_answer(const Message *message, GError **error) {
    const char *id, *verdict, *scope_text;
    g_autoptr(GVariant) options = NULL;
    g_variant_get(message->arguments, "(&s&s&s@a{sv})", &id, &verdict, &scope_text, &options);
    const char *by = audit_surface(options, error);
    Scope scope;
    if (!by || !scope_parse(scope_text, &scope, error))
        return false;

    g_autoptr(GPtrArray) all = requests_all(message->service);
    for (guint i = 0; i < all->len; i++) {
        WaitingRequest *request = all->pdata[i];
        if (!g_str_equal(request->id, id))
            continue;
        g_autofree char *target =
            choose_target(request, field_get(options, "target"), g_str_equal(verdict, "allow"), error);
        return target && answers_apply(request, verdict, scope, target, by, error) && message_reply(message, "()");
    }
    return fail(error, "no waiting request has the ID '%s'; see askfirst pending", id);
}
