#include "daemon/runs/runs.h"

#include "daemon/runs/cleanup.h"
#include "undo/settle.h"

enum { RECONNECT_GRACE_MS = 30 * 1000 };

struct Runs {
    Log *log;
    Grants *grants;
    Requests *requests;
    Cleanups *cleanups;
    GPtrArray *live; /* of Run */
    guint stale_grants_timer;
};

static void drop_stale_grants_later(Runs *runs);

static void on_stale_grants_timer(gpointer data) {
    Runs *runs = data;
    runs->stale_grants_timer = 0;

    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = 0; i < runs->live->len; i++) {
        const Run *run = runs->live->pdata[i];
        g_ptr_array_add(ids, run->info->id);
    }

    if (!grants_drop_of_ended_runs(runs->grants, ids))
        drop_stale_grants_later(runs);
}

/* Drops the grants of runs that have ended. It waits until the runs of an earlier daemon have had time to come back. */
static void drop_stale_grants_later(Runs *runs) {
    if (!runs->stale_grants_timer)
        runs->stale_grants_timer = g_timeout_add_once(RECONNECT_GRACE_MS, on_stale_grants_timer, runs);
}

Runs *runs_new(Log *log, Grants *grants, Requests *requests) {
    Runs *runs = g_new0(Runs, 1);
    runs->log = log;
    runs->grants = grants;
    runs->requests = requests;
    runs->cleanups = cleanups_new(log);
    runs->live = g_ptr_array_new();

    drop_stale_grants_later(runs);
    return runs;
}

Run *runs_add(Runs *runs, RunInfo *info, Peer *broker) {
    Run *run = run_new(info, broker);
    run->requests = requests_open_queue(runs->requests, info, broker);
    g_ptr_array_add(runs->live, run);
    return run;
}

void runs_start(Runs *runs, Run *run, GStrv floor) {
    g_strfreev(run->floor);
    run->floor = floor;
    log_add(runs->log, &(LogEntry){.event = LOG_EVENT_START, .command = run->command}, run->info);
}

void runs_end(Runs *runs, Run *run) {
    requests_close_queue(runs->requests, run->requests);
    if (!grants_drop_of_run(runs->grants, run->info))
        drop_stale_grants_later(runs);
    settle_in_background(run->info->id);

    bool has_started = run->floor != NULL;
    if (has_started)
        log_add(runs->log, &(LogEntry){.event = LOG_EVENT_END}, run->info);
    cleanups_watch(runs->cleanups, run->info, run->broker->pid);

    g_ptr_array_remove(runs->live, run);
    run_free(run);
}

Run *runs_find(const Runs *runs, const char *id) {
    for (guint i = 0; i < runs->live->len; i++) {
        Run *run = runs->live->pdata[i];
        if (g_str_equal(run->info->id, id))
            return run;
    }
    return NULL;
}

GVariant *runs_list(const Runs *runs) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (guint i = 0; i < runs->live->len; i++)
        g_variant_builder_add_value(&list, run_to_variant(runs->live->pdata[i]));
    return g_variant_builder_end(&list);
}

static bool is_unaffected(const Run *run, const Grant *added, const GPtrArray *revoked) {
    if (added && added->verdict == VERDICT_DENY && run_escapes_deny(run, added))
        return true;

    /* An allow that has only made way for a longer one has not ended. */
    if (added && added->verdict == VERDICT_ALLOW)
        return false;

    for (guint i = 0; i < revoked->len; i++) {
        const StoredGrant *stored = revoked->pdata[i];
        if (!stored->is_understood || stored->grant.verdict != VERDICT_ALLOW)
            continue;
        if (run_keeps_allow(run, &stored->grant))
            return true;
    }
    return false;
}

GVariant *runs_list_unaffected(const Runs *runs, const Grant *added, const GPtrArray *revoked) {
    GVariantBuilder ids = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    for (guint i = 0; i < runs->live->len; i++) {
        const Run *run = runs->live->pdata[i];
        if (is_unaffected(run, added, revoked))
            g_variant_builder_add(&ids, "s", run->info->id);
    }
    return g_variant_builder_end(&ids);
}
