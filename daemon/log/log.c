#include "daemon/log/log.h"

#include "daemon/log/prune.h"
#include "daemon/log/sealing.h"

#include <syslog.h>

enum {
    PRUNE_DELAY_MS = 500,
    RETRY_DELAY_MS = 500,
    MAX_UNWRITTEN = 10000,
};

struct Log {
    Store *store;
    Clients *clients;
    GPtrArray *unwritten; /* of LogRow, oldest first */
    guint retry_timer;
    guint prune_timer;
};

Log *log_new(Store *store, Clients *clients) {
    Log *log = g_new0(Log, 1);
    log->store = store;
    log->clients = clients;
    log->unwritten = g_ptr_array_new_with_free_func((GDestroyNotify)log_row_free);
    return log;
}

static void prune_soon(Log *log);

static void on_prune_timer(gpointer data) {
    Log *log = data;
    log->prune_timer = 0;

    /* Nothing goes while the settings have an error, since they may mean to keep more. `askfirst log` reports it. */
    Retention retention;
    if (!retention_read(&retention, NULL))
        return;

    bool has_pruned;
    g_autoptr(GError) error = NULL;
    if (!prune_log(log->store, &retention, &has_pruned, &error)) {
        syslog(LOG_WARNING, "cannot prune the log: %s", error->message);
        return;
    }

    if (has_pruned) {
        clients_announce_change(log->clients);
        prune_soon(log);
    }
}

static void prune_soon(Log *log) {
    if (!log->prune_timer)
        log->prune_timer = g_timeout_add_once(PRUNE_DELAY_MS, on_prune_timer, log);
}

void log_enqueue(Log *log, const LogEntry *entry, const RunInfo *run) {
    /* An entry stands for a change to the runs, requests or grants, which clients show even if it is never written. */
    clients_announce_change(log->clients);

    if (log->unwritten->len >= MAX_UNWRITTEN && !log->retry_timer)
        log_flush(log);
    if (log->unwritten->len >= MAX_UNWRITTEN) {
        syslog(LOG_WARNING, "a log entry is lost: too many wait for %s", store_path(log->store));
        return;
    }
    g_ptr_array_add(log->unwritten, log_row_new(entry, run));
}

static bool append_rows(Store *store, void *data, GError **error) {
    const GPtrArray *rows = data;
    Sealing sealing;
    if (!sealing_load(store, &sealing, error))
        return false;

    for (guint i = 0; i < rows->len; i++)
        if (!sealing_append(store, rows->pdata[i], &sealing, error))
            return false;
    return true;
}

static void on_retry_timer(gpointer data) {
    Log *log = data;
    log->retry_timer = 0;
    log_flush(log);
}

void log_flush(Log *log) {
    if (log->unwritten->len == 0)
        return;

    g_autoptr(GError) error = NULL;
    store_transact(log->store, COMMIT_FAST, append_rows, log->unwritten, &error);
    if (store_error_is_lock(error)) {
        if (!log->retry_timer)
            log->retry_timer = g_timeout_add_once(RETRY_DELAY_MS, on_retry_timer, log);
        return;
    }
    if (error)
        syslog(LOG_WARNING, "log entries are lost: %s", error->message);

    g_ptr_array_set_size(log->unwritten, 0);
    clients_announce_change(log->clients);
    prune_soon(log);
}

void log_add(Log *log, const LogEntry *entry, const RunInfo *run) {
    log_enqueue(log, entry, run);
    log_flush(log);
}

bool log_set_key(Log *log, const PublicKey *key, GError **error) {
    /* What still waits was meant for the present key. */
    log_flush(log);
    if (log->unwritten->len > 0)
        return fail(error, "another program has locked %s; try again when it has let go", store_path(log->store));

    if (!sealing_set_key(log->store, key, error))
        return false;

    clients_announce_change(log->clients);
    return true;
}
