#include "daemon/log/log.h"

#include "daemon/log/chain.h"
#include "daemon/log/prune.h"
#include "daemon/log/sealing.h"

#include <syslog.h>

enum {
    PRUNE_DELAY_MS = 500,
    RETRY_DELAY_MS = 500,
    MAX_UNWRITTEN = 10000,
    MAX_BATCH = 256, /* On a full disk, each new entry costs a try of this many. */
};

struct Log {
    Store *store;
    Clients *clients;
    GPtrArray *unwritten; /* of LogRow, oldest first */
    gint64 lost;          /* since the last entry that says so */
    GError *failure;      /* of the last try to write, or NULL */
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
        log->lost++;
        return;
    }
    g_ptr_array_add(log->unwritten, log_row_new(entry, run));
}

static guint batch_size(const Log *log) {
    return MIN(log->unwritten->len, MAX_BATCH);
}

static bool append_batch(Store *store, void *data, GError **error) {
    const Log *log = data;
    Sealing sealing;
    if (!sealing_load(store, &sealing, error))
        return false;

    for (guint i = 0; i < batch_size(log); i++)
        if (!sealing_append(store, log->unwritten->pdata[i], &sealing, error))
            return false;
    return true;
}

static bool append_loss(Store *store, void *data, GError **error) {
    const Log *log = data;
    g_autoptr(LogRow) row = log_row_new(&(LogEntry){.event = LOG_EVENT_LOST, .count = log->lost}, NULL);
    return chain_append(store, row, error);
}

static bool write_all(Log *log, GError **error) {
    while (log->unwritten->len > 0) {
        if (!store_transact(log->store, COMMIT_FAST, append_batch, log, error))
            return false;
        g_ptr_array_remove_range(log->unwritten, 0, batch_size(log));
    }

    if (log->lost > 0 && !store_transact(log->store, COMMIT_FAST, append_loss, log, error))
        return false;
    log->lost = 0;
    return true;
}

static void on_retry_timer(gpointer data) {
    Log *log = data;
    log->retry_timer = 0;
    log_flush(log);
}

void log_flush(Log *log) {
    if (log->unwritten->len == 0 && log->lost == 0)
        return;

    g_clear_error(&log->failure);
    if (write_all(log, &log->failure)) {
        clients_announce_change(log->clients);
        prune_soon(log);
        return;
    }

    if (store_error_may_pass(log->failure)) {
        if (!log->retry_timer)
            log->retry_timer = g_timeout_add_once(RETRY_DELAY_MS, on_retry_timer, log);
        return;
    }

    syslog(LOG_WARNING, "log entries are lost: %s", log->failure->message);
    log->lost += log->unwritten->len;
    g_ptr_array_set_size(log->unwritten, 0);
}

bool log_check_written(Log *log, GError **error) {
    log_flush(log);
    if (!log->failure)
        return true;

    return fail(error, "the log lacks its latest entries (%u wait in memory, %" G_GINT64_FORMAT " are lost): %s",
                log->unwritten->len, log->lost, log->failure->message);
}

bool log_has_unwritten(const Log *log) {
    return log->unwritten->len > 0;
}

void log_add(Log *log, const LogEntry *entry, const RunInfo *run) {
    log_enqueue(log, entry, run);
    log_flush(log);
}

bool log_set_key(Log *log, const PublicKey *key, GError **error) {
    /* What still waits was meant for the present key. */
    log_flush(log);
    if (log->unwritten->len > 0)
        return fail(error, "%s", log->failure->message);

    if (!sealing_set_key(log->store, key, error))
        return false;

    clients_announce_change(log->clients);
    return true;
}
