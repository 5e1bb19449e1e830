#include "ui/gtk/records.h"

#include "protocol/protocol.h"
#include "protocol/wording/words.h"

static void listed_run_free(gpointer data) {
    ListedRun *run = data;
    g_variant_unref(run->fields);
    g_free(run);
}

static gpointer listed_run_new(GVariant *fields) {
    const char *id = field_get(fields, "id");
    const char *agent = field_get(fields, "agent");
    if (!id || !agent)
        return NULL;

    ListedRun *run = g_new0(ListedRun, 1);
    run->fields = g_variant_ref(fields);
    run->id = id;
    run->agent = agent;
    return run;
}

static void listed_miss_free(gpointer data) {
    ListedMiss *miss = data;
    g_variant_unref(miss->fields);
    request_free(miss->request);
    g_free(miss);
}

static gpointer listed_miss_new(GVariant *fields) {
    Request *request = request_from_variant(fields, NULL);
    if (!request)
        return NULL;

    ListedMiss *miss = g_new0(ListedMiss, 1);
    miss->fields = g_variant_ref(fields);
    miss->request = request;
    miss->outcome = field_get(fields, "outcome");
    miss->ended = field_get_number(fields, "ended");
    return miss;
}

static bool field_equals(GVariant *fields, const char *key, const char *value) {
    return g_strcmp0(field_get(fields, key), value) == 0;
}

static bool entry_allows(GVariant *entry) {
    return field_equals(entry, "verdict", verdict_name(VERDICT_ALLOW));
}

static Activity activity_of_answer(GVariant *entry) {
    if (field_equals(entry, "by", decider_name(DECIDER_TIMEOUT)))
        return ACTIVITY_REQUEST_TIMED_OUT;
    if (field_equals(entry, "by", decider_name(DECIDER_WITHDRAWN)))
        return ACTIVITY_REQUEST_WITHDRAWN;
    return entry_allows(entry) ? ACTIVITY_REQUEST_ALLOWED : ACTIVITY_REQUEST_DENIED;
}

static Activity activity_of_grant(GVariant *entry) {
    /* The entry of a grant that names a run only repeats the answer that made it. */
    if (field_get(entry, "run"))
        return ACTIVITY_NOT_SHOWN;
    return entry_allows(entry) ? ACTIVITY_ALLOW_ADDED : ACTIVITY_DENY_ADDED;
}

/* A request's own entry is not shown: the request appears once it has ended, as its answer. */
static Activity activity_of(GVariant *entry) {
    if (field_equals(entry, "event", "start"))
        return ACTIVITY_RUN_STARTED;
    if (field_equals(entry, "event", "end"))
        return ACTIVITY_RUN_ENDED;
    if (field_equals(entry, "event", "answer"))
        return activity_of_answer(entry);
    if (field_equals(entry, "event", "denial"))
        return ACTIVITY_CALL_DENIED;
    if (field_equals(entry, "event", "use"))
        return ACTIVITY_GRANT_USED;
    if (field_equals(entry, "event", "grant"))
        return activity_of_grant(entry);
    if (field_equals(entry, "event", "revoke"))
        return entry_allows(entry) ? ACTIVITY_ALLOW_REVOKED : ACTIVITY_DENY_REVOKED;
    return ACTIVITY_NOT_SHOWN;
}

static void log_entry_free(gpointer data) {
    LogEntry *entry = data;
    g_variant_unref(entry->fields);
    g_free(entry);
}

static gpointer log_entry_new(GVariant *fields) {
    LogEntry *entry = g_new0(LogEntry, 1);
    entry->fields = g_variant_ref(fields);
    entry->activity = activity_of(fields);
    entry->time = field_get_number(fields, "time");
    entry->agent = field_get(fields, "agent");
    entry->project = field_get(fields, "project");
    entry->target = field_get(fields, "target");
    entry->count = field_get_number(fields, "count");
    entry->is_shut = field_get(fields, "sealed") != NULL;

    /* The target of an entry about the log itself, or about a cleanup, has no kind. */
    const char *kind = field_get(fields, "kind");
    if (kind)
        entry->kind = words_kind(kind);
    return entry;
}

/* `record_new` returns NULL for fields that it cannot read. */
static GPtrArray *read_list(GVariant *list, gpointer (*record_new)(GVariant *fields), GDestroyNotify record_free) {
    GPtrArray *records = g_ptr_array_new_with_free_func(record_free);
    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(list, i);
        gpointer record = record_new(fields);
        if (record)
            g_ptr_array_add(records, record);
    }
    return records;
}

GPtrArray *records_read_runs(GVariant *list) {
    return read_list(list, listed_run_new, listed_run_free);
}

GPtrArray *records_read_missed(GVariant *list) {
    return read_list(list, listed_miss_new, listed_miss_free);
}

GPtrArray *records_read_log(GVariant *list) {
    return read_list(list, log_entry_new, log_entry_free);
}

const Request *records_find_request(const GPtrArray *requests, const char *id) {
    for (guint i = 0; i < requests->len; i++) {
        const Request *request = requests->pdata[i];
        if (g_strcmp0(request->id, id) == 0)
            return request;
    }
    return NULL;
}

const ListedGrant *records_find_grant(const GPtrArray *grants, const char *id) {
    for (guint i = 0; i < grants->len; i++) {
        const ListedGrant *listed = grants->pdata[i];
        if (g_strcmp0(listed->grant.id, id) == 0)
            return listed;
    }
    return NULL;
}

const ListedRun *records_find_run(const GPtrArray *runs, const char *id) {
    for (guint i = 0; i < runs->len; i++) {
        const ListedRun *run = runs->pdata[i];
        if (g_str_equal(run->id, id))
            return run;
    }
    return NULL;
}

const ListedMiss *records_find_miss(const GPtrArray *missed, const char *id) {
    for (guint i = 0; i < missed->len; i++) {
        const ListedMiss *miss = missed->pdata[i];
        if (g_strcmp0(miss->request->id, id) == 0)
            return miss;
    }
    return NULL;
}
