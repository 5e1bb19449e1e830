#include "daemon/grants.h"

#include "base/path.h"
#include "base/places.h"
#include "daemon/announce.h"
#include "daemon/answers.h"
#include "daemon/audit.h"
#include "daemon/runs.h"
#include "protocol/grant.h"

#define COLUMNS "CAST(id AS TEXT) AS id, agent, project, run, kind, target, scope, verdict, expires, created, by, used"
/* A timed grant ends when either clock says so: the wall clock, or the time since this boot. */
#define CURRENT "(expires IS NULL OR expires > :now AND deadline > :uptime)"

static const char *boot_id(void) {
    static char *id;
    if (!id && !g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL))
        id = g_uuid_string_random();
    return id;
}

/* `fields` may be NULL, and is consumed if it is floating. */
static GVariant *with_now(GVariant *fields) {
    g_autoptr(GVariant) held = fields ? g_variant_ref_sink(fields) : NULL;
    g_auto(GVariantDict) values = G_VARIANT_DICT_INIT(held);
    g_variant_dict_insert(&values, "now", "x", g_get_real_time());
    g_variant_dict_insert(&values, "uptime", "x", protocol_uptime());
    g_variant_dict_insert(&values, "boot", "s", boot_id());
    return g_variant_dict_end(&values);
}

static void log_change(Service *service, const char *event, GVariant *row, const Run *asker, const char *by) {
    g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(row);
    g_variant_dict_insert(&entry, "grant", "s", field_get(row, "id"));
    g_variant_dict_insert(&entry, "target", "^ay", field_get(row, "label"));
    audit_add(service, event, asker, by, g_variant_dict_end(&entry));
}

char *grants_add(Service *service, GVariant *fields, const Run *asker, const char *by, GError **error) {
    Grant grant;
    if (!grant_from_variant(fields, &grant, error))
        return NULL;

    /* The log names a grant by its label: by the time that it is revoked, the run's secrets are no longer known. */
    g_autofree char *label = audit_scrub(asker, field_get(fields, "label") ?: grant.target);
    g_auto(GVariantDict) values = G_VARIANT_DICT_INIT(fields);
    g_variant_dict_insert(&values, "label", "^ay", label);
    g_variant_dict_insert(&values, "by", "s", by);
    g_autoptr(GVariant) rows =
        store_commit(service->store,
                     "INSERT OR REPLACE INTO grants (id, agent, project, run, kind, target, scope, verdict, created, "
                     "expires, by, label, boot, deadline)"
                     " VALUES ((SELECT id FROM grants WHERE agent = :agent AND target = :target AND kind = :kind"
                     "            AND project IS :project AND run IS :run),"
                     "         :agent, :project, :run, :kind, :target, :scope, :verdict, :now, :expires, :by, :label,"
                     "         :boot, :uptime + :expires - :now)"
                     " RETURNING label, " COLUMNS,
                     with_now(g_variant_dict_end(&values)), error);
    if (!rows)
        return NULL;
    atomic_fetch_add(service->generation, (grant.verdict == VERDICT_DENY) ? GENERATION_OF_DENY : 1);

    g_autoptr(GVariant) row = g_variant_get_child_value(rows, 0);
    grant.id = field_get(row, "id");
    log_change(service, "grant", row, asker, by);
    answers_settle(service, &grant, by);
    if (grant.expires)
        grants_expire(service);
    return g_strdup(grant.id);
}

void grants_mark_used(Service *service, const char *id) {
    store_note(service->store, "UPDATE grants SET used = :now WHERE id = :id",
               g_variant_new_parsed("{'id': <%s>, 'now': <%x>}", id, g_get_real_time()));
    announce_change(service);
}

static void on_expiry(gpointer data) {
    Service *service = data;
    service->expiry = 0;
    grants_expire(service);
    announce_change(service);
}

void grants_expire(Service *service) {
    g_autoptr(GVariant) now = g_variant_ref_sink(with_now(NULL));
    /* Only the wall clock knows how long the machine was off. */
    store_note(service->store,
               "UPDATE grants SET boot = :boot, deadline = :uptime + expires - max(:now, created)"
               " WHERE expires NOTNULL AND boot IS NOT :boot",
               now);
    store_note(service->store, "DELETE FROM grants WHERE boot = :boot AND NOT " CURRENT, now);
    g_autoptr(GVariant) rows = store_query(
        service->store, "SELECT min(min(expires - :now, deadline - :uptime)) AS wait FROM grants WHERE " CURRENT, now,
        NULL);
    g_autoptr(GVariant) row = rows ? g_variant_get_child_value(rows, 0) : NULL;
    gint64 wait;
    g_clear_handle_id(&service->expiry, g_source_remove);
    if (row && g_variant_lookup(row, "wait", "x", &wait))
        service->expiry = g_timeout_add_once(MIN(wait / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT), on_expiry, service);
}

void grants_end_run(const Run *run) {
    store_note(run->service->store, "DELETE FROM grants WHERE agent = :agent AND run = :id", run->info);
}

void grants_prune(Service *service) {
    g_autoptr(GVariant) rows =
        store_query(service->store, "SELECT DISTINCT run FROM grants WHERE run NOTNULL", NULL, NULL);
    for (gsize i = 0; rows && i < g_variant_n_children(rows); i++) {
        g_autoptr(GVariant) row = g_variant_get_child_value(rows, i);
        if (runs_find(service, field_get(row, "run")))
            continue;
        store_note(service->store, "DELETE FROM grants WHERE run = :run", row);
        announce_change(service);
    }
}

/* Whether the run's floor keeps open what a new deny, or the end of an allow, is meant to close. */
static bool floor_keeps(const Run *run, const Grant *grant) {
    if (!grant_is_for(grant, run->agent, run->project, run->id))
        return false;
    bool floor_matters = (grant->verdict == VERDICT_DENY) ? grant->kind == KIND_READ : grant->kind == KIND_EXEC;
    g_autofree char *cache =
        (grant->verdict == VERDICT_DENY) && kind_is_file(grant->kind) ? places_cache(run->agent) : NULL;
    char *writable[] = {cache, NULL};
    for (char **tree = floor_matters ? run->floor : writable; tree && *tree; tree++)
        if (path_within(grant->target, *tree) ||
            ((grant->verdict == VERDICT_DENY) && path_within(*tree, grant->target)))
            return true;
    return false;
}

/* The live runs whose floor keeps open any of the aa{sv} `grants`: the denies that came, or the allows that went. */
static GVariant *unaffected_runs(const Service *service, GVariant *grants, bool deny) {
    GVariantBuilder ids = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    for (guint i = 0; i < service->runs->len; i++) {
        const Run *run = service->runs->pdata[i];
        for (gsize j = 0; j < g_variant_n_children(grants); j++) {
            g_autoptr(GVariant) fields = g_variant_get_child_value(grants, j);
            Grant grant;
            if (grant_from_variant(fields, &grant, NULL) && (grant.verdict == VERDICT_DENY) == deny &&
                floor_keeps(run, &grant)) {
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
                    with_now(g_variant_new_parsed("{'agent': <%s>}", agent)), error);
    return grants && message_reply(message, "(@aa{sv})", grants);
}

bool grants_on_fetch(const Message *message, GError **error) {
    g_autoptr(GVariant) grants = store_query_tuples(
        message->service->store, WIRE_GRANTS,
        "SELECT id, kind, target, verdict IS NOT 'allow', run ISNULL, expires, deadline FROM grants WHERE agent = "
        ":agent AND " CURRENT " AND (project ISNULL OR project = :project) AND (run ISNULL OR run = :id)",
        with_now(message->run->info), error);
    return grants && message_reply(message, "(u@" WIRE_GRANTS ")", atomic_load(message->service->generation), grants);
}

bool grants_on_add(const Message *message, GError **error) {
    g_autoptr(GVariant) fields = g_variant_get_child_value(message->arguments, 0);
    g_autoptr(GVariant) added = g_variant_ref_sink(g_variant_new_array(NULL, &fields, 1));
    const char *by = audit_surface(fields, error);
    g_autofree char *id = by ? grants_add(message->service, fields, NULL, by, error) : NULL;
    return id && message_reply(message, "(s@as)", id, unaffected_runs(message->service, added, true));
}

bool grants_on_revoke(const Message *message, GError **error) {
    Service *service = message->service;
    g_autoptr(GVariant) which = g_variant_get_child_value(message->arguments, 0);
    const char *id = field_get(which, "id"), *by = audit_surface(which, error);
    if (!by || (!id == !field_get(which, "agent") && !fail(error, "name either a grant or an agent")))
        return false;
    g_autoptr(GVariant) rows = store_commit(
        service->store, "DELETE FROM grants WHERE CAST(id AS TEXT) = :id OR agent = :agent RETURNING label, " COLUMNS,
        which, error);
    if (!rows)
        return false;
    if (id && g_variant_n_children(rows) == 0)
        return fail(error, "no grant has the ID '%s'; see askfirst grants", id);
    atomic_fetch_add(service->generation, 1);

    for (gsize i = 0; i < g_variant_n_children(rows); i++) {
        g_autoptr(GVariant) row = g_variant_get_child_value(rows, i);
        log_change(service, "revoke", row, NULL, by);
    }
    return message_reply(message, "(@asu)", unaffected_runs(service, rows, false), (guint32)g_variant_n_children(rows));
}
