#include "daemon/grants/grants.h"

#include "daemon/grants/overlap.h"
#include "protocol/protocol.h"

#include <syslog.h>

#define EXPIRY_RETRY_DELAY (5 * G_TIME_SPAN_SECOND)

struct Grants {
    Store *store;
    Log *log;
    Clients *clients;
    atomic_uint *generation;
    guint expiry_timer;
};

static void drop_expired(Grants *grants);

static void on_expiry_timer(gpointer data) {
    Grants *grants = data;
    grants->expiry_timer = 0;

    drop_expired(grants);
    clients_announce_change(grants->clients);
}

/* Drops what has expired, now and whenever the next grant does. Brokers watch the clocks themselves. */
static void drop_expired(Grants *grants) {
    gint64 wait = 0;
    g_autoptr(GError) error = NULL;
    if (!grant_table_delete_expired(grants->store, &wait, &error)) {
        syslog(LOG_WARNING, "cannot drop expired grants: %s", error->message);
        wait = EXPIRY_RETRY_DELAY;
    }

    g_clear_handle_id(&grants->expiry_timer, g_source_remove);
    if (wait == 0)
        return;

    gint64 wait_ms = MIN(wait / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT);
    grants->expiry_timer = g_timeout_add_once(wait_ms, on_expiry_timer, grants);
}

Grants *grants_new(Store *store, Log *log, Clients *clients, atomic_uint *generation) {
    Grants *grants = g_new0(Grants, 1);
    grants->store = store;
    grants->log = log;
    grants->clients = clients;
    grants->generation = generation;

    /* The last daemon may have died between a change and its announcement. */
    atomic_fetch_add(generation, 1);
    drop_expired(grants);
    return grants;
}

guint grants_generation(const Grants *grants) {
    return atomic_load(grants->generation);
}

static LogEntry entry_for(LogEvent event, const Grant *grant, const Decider *by) {
    return (LogEntry){
        .event = event,
        .agent = grant->agent,
        .project = grant->project,
        .run = grant->run,
        .kind = &grant->kind,
        .target = grant->label,
        .verdict = &grant->verdict,
        .scope = &grant->scope,
        .expires = grant->expires,
        .by = by,
        .grant = grant->id,
    };
}

static void log_revocations(Grants *grants, const GPtrArray *revoked, Decider by) {
    for (guint i = 0; i < revoked->len; i++) {
        const StoredGrant *stored = revoked->pdata[i];
        LogEntry entry = entry_for(LOG_EVENT_REVOKE, &stored->grant, &by);
        if (!stored->is_understood) {
            entry.kind = NULL;
            entry.verdict = NULL;
            entry.scope = NULL;
        }
        log_enqueue(grants->log, &entry, NULL);
    }
    log_flush(grants->log);
}

void grant_addition_free(GrantAddition *addition) {
    g_free(addition->id);
    g_free(addition->outlasted_by);
    g_ptr_array_unref(addition->replaced);
    g_free(addition);
}

typedef struct {
    const Grant *grant;
    Decider by;
    GrantAddition *result;
} AddTransaction;

/* Revokes an earlier grant for the same thing, or leaves it, and notes in `result` what that means for the new one. */
static bool resolve_overlap(Store *store, const Grant *grant, const Grant *earlier, GrantAddition *result,
                            GError **error) {
    switch (overlap_of(grant, earlier)) {
    case OVERLAP_SAME:
        if (!result->id)
            result->id = g_strdup(earlier->id);
        break;
    case OVERLAP_REPLACES:
        return grant_table_delete(store, earlier->id, NULL, result->replaced, error);
    case OVERLAP_REDUNDANT:
        if (!result->outlasted_by)
            result->outlasted_by = g_strdup(earlier->id);
        break;
    case OVERLAP_OPPOSED:
        break;
    }
    return true;
}

static bool store_grant(Store *store, void *data, GError **error) {
    const AddTransaction *transaction = data;
    GrantAddition *result = transaction->result;

    g_autoptr(GPtrArray) alike = stored_grants_new();
    if (!grant_table_find_alike(store, transaction->grant, alike, error))
        return false;

    for (guint i = 0; i < alike->len; i++) {
        const StoredGrant *earlier = alike->pdata[i];
        if (!earlier->is_understood)
            continue;
        if (!resolve_overlap(store, transaction->grant, &earlier->grant, result, error))
            return false;
    }
    if (result->id)
        return true;

    result->is_new = true;
    result->id = grant_table_insert(store, transaction->grant, transaction->by, error);
    return result->id != NULL;
}

GrantAddition *grants_add(Grants *grants, const Grant *grant, const RunInfo *asker, Decider by, GError **error) {
    /* The log names a grant by its label: by the time that it is revoked, the run's secrets are no longer known. */
    g_autofree char *label = log_scrub(grant->label ? grant->label : grant->target, asker);
    Grant labelled = *grant;
    labelled.label = label;

    g_autoptr(GrantAddition) addition = g_new0(GrantAddition, 1);
    addition->replaced = stored_grants_new();
    AddTransaction transaction = {&labelled, by, addition};
    if (!store_transact(grants->store, COMMIT_DURABLE, store_grant, &transaction, error))
        return NULL;
    atomic_fetch_add(grants->generation, grant->verdict == VERDICT_DENY ? GENERATION_OF_DENY : 1);

    /* The log is written apart from the change, so that a damaged log cannot keep the user from denying. */
    log_revocations(grants, addition->replaced, by);
    if (addition->is_new) {
        labelled.id = addition->id;
        LogEntry entry = entry_for(LOG_EVENT_GRANT, &labelled, &by);
        log_add(grants->log, &entry, asker);
    }

    if (grant->expires)
        drop_expired(grants);
    return g_steal_pointer(&addition);
}

typedef struct {
    const char *id;
    const char *agent;
    GPtrArray *revoked;
} RevokeTransaction;

static bool delete_grants(Store *store, void *data, GError **error) {
    const RevokeTransaction *transaction = data;
    if (!grant_table_delete(store, transaction->id, transaction->agent, transaction->revoked, error))
        return false;
    if (transaction->id && transaction->revoked->len == 0)
        return fail(error, "no grant has the ID '%s'; see askfirst grants", transaction->id);
    return true;
}

GPtrArray *grants_revoke(Grants *grants, const char *id, const char *agent, Decider by, GError **error) {
    g_autoptr(GPtrArray) revoked = stored_grants_new();
    RevokeTransaction transaction = {id, agent, revoked};
    if (!store_transact(grants->store, COMMIT_DURABLE, delete_grants, &transaction, error))
        return NULL;
    atomic_fetch_add(grants->generation, 1);

    log_revocations(grants, revoked, by);
    return g_steal_pointer(&revoked);
}

void grants_mark_used(Grants *grants, const char *id) {
    g_autoptr(GError) error = NULL;
    if (!grant_table_mark_used(grants->store, id, &error)) {
        syslog(LOG_WARNING, "cannot note the use of grant %s: %s", id, error->message);
        return;
    }
    clients_announce_change(grants->clients);
}

bool grants_drop_of_run(Grants *grants, const RunInfo *run) {
    g_autoptr(GError) error = NULL;
    if (!grant_table_delete_of_run(grants->store, run->agent, run->id, &error)) {
        syslog(LOG_WARNING, "cannot drop the grants of run %s: %s", run->id, error->message);
        return false;
    }
    clients_announce_change(grants->clients);
    return true;
}

bool grants_drop_of_ended_runs(Grants *grants, GPtrArray *live_runs) {
    g_autoptr(GError) error = NULL;
    if (!grant_table_delete_of_ended_runs(grants->store, live_runs, &error)) {
        syslog(LOG_WARNING, "cannot drop the grants of ended runs: %s", error->message);
        return false;
    }
    clients_announce_change(grants->clients);
    return true;
}
