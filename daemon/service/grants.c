#include "daemon/service/grants.h"

#include "daemon/service/audit.h"
#include "daemon/service/requests.h"
#include "daemon/service/runs.h"
#include "policy/grant.h"
#include "policy/path.h"
#include "policy/places.h"

#define COLUMNS "CAST(id AS TEXT) AS id, agent, project, run, kind, target, scope, verdict, created, expires"
#define CURRENT "(expires IS NULL OR expires > :now)"

static GVariant *with_now(GVariant *fields, const char *by) {
    g_auto(GVariantDict) values = G_VARIANT_DICT_INIT(fields);
    g_variant_dict_insert(&values, "now", "x", g_get_real_time());
    if (by)
        g_variant_dict_insert(&values, "by", "s", by);
    return g_variant_dict_end(&values);
}

char *grants_add(Service *service, GVariant *fields, const char *by, GError **error) {
    Grant grant;
    if (!grant_from_variant(fields, &grant, error))
        return NULL;

    g_autoptr(GVariant) rows = store_commit(
        service->store,
        "INSERT OR REPLACE INTO grants (id, agent, project, run, kind, target, scope, verdict, created, expires, by)"
        " VALUES ((SELECT id FROM grants WHERE agent = :agent AND target = :target AND kind = :kind"
        "            AND project IS :project AND run IS :run),"
        "         :agent, :project, :run, :kind, :target, :scope, :verdict, :now, :expires, :by) RETURNING " COLUMNS,
        with_now(fields, by), error);
    if (!rows)
        return NULL;
    atomic_fetch_add(service->generation, 1);

    g_autoptr(GVariant) row = g_variant_get_child_value(rows, 0);
    audit_add(service, "grant", NULL, by, row);
    requests_settle(service, &grant, by);
    return g_strdup(field_get(row, "id"));
}

void grants_end_run(const Run *run) {
    store_note(run->service->store, "DELETE FROM grants WHERE agent = :agent AND run = :id", run->info);
}

void grants_prune(Service *service) {
    store_note(service->store, "DELETE FROM grants WHERE NOT " CURRENT, with_now(NULL, NULL));

    g_autoptr(GVariant) rows =
        store_query(service->store, "SELECT DISTINCT run FROM grants WHERE run NOTNULL", NULL, NULL);
    for (gsize i = 0; rows && i < g_variant_n_children(rows); i++) {
        g_autoptr(GVariant) row = g_variant_get_child_value(rows, i);
        if (!runs_find(service, field_get(row, "run")))
            store_note(service->store, "DELETE FROM grants WHERE run = :run", row);
    }
}

/* The live runs whose floor keeps open what a new deny, or the end of an allow, is meant to close. */
static GVariant *unaffected_runs(const Service *service, const Grant *grant) {
    GVariantBuilder ids = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    bool floor_matters = grant->deny ? grant->kind == KIND_READ : grant->kind == KIND_EXEC;
    for (guint i = 0; i < service->runs->len; i++) {
        const Run *run = service->runs->pdata[i];
        if (!grant_is_for(grant, run->agent, run->project, run->id))
            continue;
        g_autofree char *cache = grant->deny && kind_is_file(grant->kind) ? places_cache(run->agent) : NULL;
        char *writable[] = {cache, NULL};
        for (char **tree = floor_matters ? run->floor : writable; tree && *tree; tree++) {
            if (path_within(grant->target, *tree) || (grant->deny && path_within(*tree, grant->target))) {
                g_variant_builder_add(&ids, "s", run->id);
                break;
            }
        }
    }
    return g_variant_builder_end(&ids);
}

bool grants_on_list(const Message *message, GError **error) {
    const char *agent;
    g_variant_get(message->arguments, "(&s)", &agent);
    g_autoptr(GVariant) grants =
        store_query(message->service->store,
                    "SELECT " COLUMNS " FROM grants WHERE :agent IN ('', agent) AND " CURRENT " ORDER BY grants.id",
                    g_variant_new_parsed("{'agent': <%s>, 'now': <%x>}", agent, g_get_real_time()), error);
    return grants && message_reply(message, "(@aa{sv})", grants);
}

bool grants_on_get(const Message *message, GError **error) {
    g_autoptr(GVariant) grants =
        store_query(message->service->store,
                    "SELECT " COLUMNS " FROM grants WHERE agent = :agent AND " CURRENT
                    " AND (project ISNULL OR project = :project) AND (run ISNULL OR run = :id)",
                    with_now(message->run->info, NULL), error);
    return grants && message_reply(message, "(u@aa{sv})", atomic_load(message->service->generation), grants);
}

bool grants_on_add(const Message *message, GError **error) {
    g_autoptr(GVariant) fields = g_variant_get_child_value(message->arguments, 0);
    Grant grant;
    if (!grant_from_variant(fields, &grant, error))
        return false;
    g_autofree char *id = grants_add(message->service, fields, "command", error);
    return id && message_reply(message, "(s@as)", id,
                               grant.deny ? unaffected_runs(message->service, &grant) : g_variant_new_strv(NULL, 0));
}

bool grants_on_revoke(const Message *message, GError **error) {
    Service *service = message->service;
    const char *id;
    g_variant_get(message->arguments, "(&s)", &id);
    g_autoptr(GVariant) rows =
        store_commit(service->store, "DELETE FROM grants WHERE CAST(id AS TEXT) = :id RETURNING " COLUMNS,
                     g_variant_new_parsed("{'id': <%s>}", id), error);
    if (!rows)
        return false;
    if (g_variant_n_children(rows) == 0)
        return fail(error, "no grant has the ID '%s'; see askfirst grants", id);
    atomic_fetch_add(service->generation, 1);

    g_autoptr(GVariant) row = g_variant_get_child_value(rows, 0);
    audit_add(service, "revoke", NULL, "command", row);
    Grant grant;
    bool was_allow = grant_from_variant(row, &grant, NULL) && !grant.deny;
    return message_reply(message, "(@as)", was_allow ? unaffected_runs(service, &grant) : g_variant_new_strv(NULL, 0));
}
