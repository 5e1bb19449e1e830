#include "daemon/methods/manager_methods.h"

#include "daemon/log/logged_runs.h"
#include "daemon/log/sealing.h"
#include "daemon/log/search.h"
#include "daemon/methods/checks.h"
#include "protocol/protocol.h"

typedef struct {
    Service *service;
    GVariant *arguments;
    Reply reply;
} Call;

/* Requests */

static bool on_list_pending(const Call *call, GError **error G_GNUC_UNUSED) {
    reply_return(call->reply, g_variant_new("(@aa{sv})", requests_list(call->service->requests)));
    return true;
}

static bool on_answer(const Call *call, GError **error) {
    Answer answer;
    if (!answer_from_variant(call->arguments, &answer, error))
        return false;
    if (!requests_answer(call->service->requests, &answer, error))
        return false;

    reply_return(call->reply, NULL);
    return true;
}

static bool on_list_missed(const Call *call, GError **error G_GNUC_UNUSED) {
    reply_return(call->reply, g_variant_new("(@aa{sv})", requests_list_missed(call->service->requests)));
    return true;
}

static bool on_allow_missed(const Call *call, GError **error) {
    Answer answer;
    if (!answer_from_variant(call->arguments, &answer, error))
        return false;
    if (!requests_allow_missed(call->service->requests, &answer, error))
        return false;

    reply_return(call->reply, NULL);
    return true;
}

static bool on_watch(const Call *call, GError **error G_GNUC_UNUSED) {
    clients_mark_watcher(call->service->clients, g_dbus_method_invocation_get_connection(call->reply.invocation));
    reply_return(call->reply, NULL);
    return true;
}

/* Grants */

static bool on_list_grants(const Call *call, GError **error) {
    const char *agent;
    g_variant_get(call->arguments, "(&s)", &agent);

    g_autoptr(GVariant) grants = grant_table_list(call->service->store, agent, error);
    if (!grants)
        return false;

    reply_return(call->reply, g_variant_new("(@aa{sv})", grants));
    return true;
}

/* What AddGrant and PutGrant share. The strings of `grant` belong to the call. */
static GrantAddition *add_grant(const Call *call, Grant *grant, GError **error) {
    g_autoptr(GVariant) fields = g_variant_get_child_value(call->arguments, 0);
    Decider by;
    if (!decider_parse_surface(field_get(fields, "by"), &by, error))
        return NULL;
    if (!grant_from_variant(fields, grant, error))
        return NULL;

    g_autoptr(GrantAddition) addition = grants_add(call->service->grants, grant, NULL, by, error);
    if (!addition)
        return NULL;

    grant->id = addition->id;
    if (!requests_settle(call->service->requests, grant, by, error))
        return NULL;
    return g_steal_pointer(&addition);
}

static bool on_add_grant(const Call *call, GError **error) {
    Grant grant;
    g_autoptr(GrantAddition) addition = add_grant(call, &grant, error);
    if (!addition)
        return false;

    GVariant *unaffected = runs_list_unaffected(call->service->runs, &grant, addition->replaced);
    reply_return(call->reply, g_variant_new("(s@as)", addition->id, unaffected));
    return true;
}

static const char *verb_of(const Grant *grant) {
    return grant->verdict == VERDICT_DENY ? "denies" : "allows";
}

/* What a person should be told about a new grant, as a floating "as". */
static GVariant *describe_addition(const Grant *grant, const GrantAddition *addition) {
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < addition->replaced->len; i++) {
        const StoredGrant *replaced = addition->replaced->pdata[i];
        g_ptr_array_add(notes, g_strdup_printf("grant %s replaces grant %s, an earlier %s", addition->id,
                                               replaced->grant.id, verdict_name(replaced->grant.verdict)));
    }

    if (!addition->is_new && addition->replaced->len == 0)
        g_ptr_array_add(notes,
                        g_strdup_printf("that has no effect: grant %s already %s it", addition->id, verb_of(grant)));
    else if (addition->outlasted_by)
        g_ptr_array_add(notes, g_strdup_printf("grant %s has no effect while grant %s %s the same for longer",
                                               addition->id, addition->outlasted_by, verb_of(grant)));

    return g_variant_new_strv((const char *const *)notes->pdata, notes->len);
}

static bool on_put_grant(const Call *call, GError **error) {
    Grant grant;
    g_autoptr(GrantAddition) addition = add_grant(call, &grant, error);
    if (!addition)
        return false;

    GVariant *unaffected = runs_list_unaffected(call->service->runs, &grant, addition->replaced);
    GVariant *notes = describe_addition(&grant, addition);
    reply_return(call->reply, g_variant_new("(s@as@as)", addition->id, unaffected, notes));
    return true;
}

static bool on_revoke(const Call *call, GError **error) {
    g_autoptr(GVariant) which = g_variant_get_child_value(call->arguments, 0);
    const char *id = field_get(which, "id");
    const char *agent = field_get(which, "agent");
    Decider by;
    if (!decider_parse_surface(field_get(which, "by"), &by, error))
        return false;
    if ((id && agent) || (!id && !agent))
        return fail(error, "name either a grant or an agent");

    g_autoptr(GPtrArray) revoked = grants_revoke(call->service->grants, id, agent, by, error);
    if (!revoked)
        return false;

    GVariant *unaffected = runs_list_unaffected(call->service->runs, NULL, revoked);
    reply_return(call->reply, g_variant_new("(@asu)", unaffected, revoked->len));
    return true;
}

/* Runs */

static bool on_list_runs(const Call *call, GError **error G_GNUC_UNUSED) {
    reply_return(call->reply, g_variant_new("(@aa{sv})", runs_list(call->service->runs)));
    return true;
}

static bool on_stop_run(const Call *call, GError **error) {
    const char *id;
    g_variant_get(call->arguments, "(&s)", &id);

    Run *run = runs_find(call->service->runs, id);
    if (!run)
        return fail(error, "no live run has the ID '%s'; see askfirst ps", id);

    run_stop(run, call->reply);
    return true;
}

/* The log and the database */

static bool on_list_log(const Call *call, GError **error) {
    g_autoptr(GVariant) fields = g_variant_get_child_value(call->arguments, 0);
    LogQuery query = {
        .agent = field_get(fields, "agent"),
        .project = field_get(fields, "project"),
        .run = field_get(fields, "run"),
        .event = field_get(fields, "event"),
        .kind = field_get(fields, "kind"),
        .verdict = field_get(fields, "verdict"),
        .since = field_get_number(fields, "since"),
        .after = field_get(fields, "after"),
    };
    query.has_latest = g_variant_lookup(fields, "latest", "x", &query.latest);

    /* A lock may have kept entries back until just now. */
    log_flush(call->service->log);

    g_auto(LogPage) page = {0};
    if (!search_log(call->service->store, &query, &page, error))
        return false;

    reply_return(call->reply, g_variant_new("(@aa{sv}sb)", page.entries, page.after, page.has_more));
    return true;
}

static bool on_list_logged_runs(const Call *call, GError **error) {
    g_autoptr(GVariant) query = g_variant_get_child_value(call->arguments, 0);
    log_flush(call->service->log);

    g_auto(LogPage) page = {0};
    if (!logged_runs_find(call->service->store, field_get(query, "project"), field_get(query, "before"), &page, error))
        return false;

    reply_return(call->reply, g_variant_new("(@aa{sv}sb)", page.entries, page.after, page.has_more));
    return true;
}

static bool on_verify_log(const Call *call, GError **error G_GNUC_UNUSED) {
    g_autoptr(GVariant) options = g_variant_get_child_value(call->arguments, 0);
    checks_verify_log(call->service->store, field_get(options, "head"), call->reply);
    return true;
}

static bool on_check_log_written(const Call *call, GError **error) {
    if (!log_check_written(call->service->log, error))
        return false;

    reply_return(call->reply, NULL);
    return true;
}

static bool on_get_log_key(const Call *call, GError **error) {
    g_autofree char *key = NULL;
    if (!sealing_read_key(call->service->store, &key, error))
        return false;

    reply_return(call->reply, g_variant_new("(@s)", g_variant_new_take_string(g_utf8_make_valid(key ? key : "", -1))));
    return true;
}

static bool on_set_log_key(const Call *call, GError **error) {
    const char *text;
    g_variant_get(call->arguments, "(&s)", &text);

    PublicKey key;
    bool has_key = text[0] != '\0';
    if (has_key && !public_key_parse(text, &key, error))
        return false;
    if (!log_set_key(call->service->log, has_key ? &key : NULL, error))
        return false;

    reply_return(call->reply, NULL);
    return true;
}

static bool on_check_database(const Call *call, GError **error) {
    if (!store_check_unlocked(call->service->store, error))
        return false;
    if (!log_check_written(call->service->log, error))
        return false;

    checks_check_database(call->service->store, call->reply);
    return true;
}

static const struct {
    const char *name;
    bool (*handle)(const Call *call, GError **error);
} methods[] = {
    {"ListPending", on_list_pending},
    {"Answer", on_answer},
    {"ListMissed", on_list_missed},
    {"AllowMissed", on_allow_missed},
    {"Watch", on_watch},
    {"ListGrants", on_list_grants},
    {"AddGrant", on_add_grant},
    {"PutGrant", on_put_grant},
    {"Revoke", on_revoke},
    {"ListRuns", on_list_runs},
    {"StopRun", on_stop_run},
    {"ListLog", on_list_log},
    {"ListLoggedRuns", on_list_logged_runs},
    {"VerifyLog", on_verify_log},
    {"CheckLogWritten", on_check_log_written},
    {"GetLogKey", on_get_log_key},
    {"SetLogKey", on_set_log_key},
    {"CheckDatabase", on_check_database},
};

bool manager_methods_call(Service *service, const char *name, GVariant *arguments, Reply reply, GError **error) {
    const Call call = {service, arguments, reply};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(methods[i].name, name))
            return methods[i].handle(&call, error);
    return fail(error, "%s is not implemented", name);
}
