#include "daemon/prune.h"

#include "daemon/announce.h"
#include "daemon/chain.h"
#include "policy/config/retention.h"

enum {
    DELAY_MS = 500,
    MOST_AT_ONCE = 2000, /* Runs wait for the daemon meanwhile. */
};

/* Each pruning is itself an entry, so it waits until a day is overdue, or else makes room for a tenth more. */
static GVariant *find_excess(Store *store, const Retention *retention) {
    return store_query(
        store,
        "WITH span (first, last) AS (SELECT (SELECT min(id) FROM log), (SELECT max(id) FROM log)),"
        " bound (id) AS (SELECT min(first + :most - 1, max("
        "   iif(last - first >= :entries, last - :entries + min(:entries / 10, :most / 2) + 1, 0),"
        "   iif((SELECT min(time) FROM log_peaks) < :oldest - :day,"
        "       ifnull((SELECT id - 1 FROM log_peaks WHERE time >= :oldest ORDER BY time LIMIT 1), last), 0)))"
        "  FROM span)"
        "SELECT id, CAST(id || ':' || hash AS BLOB) AS target, id - first + 1 AS count, 'prune' AS event"
        " FROM log, span WHERE id <= (SELECT id FROM bound) ORDER BY id DESC LIMIT 1",
        g_variant_new_parsed("{'entries': <%x>, 'oldest': <%x>, 'day': <%x>, 'most': <%x>}", retention->entries,
                             g_get_real_time() - retention->days * G_TIME_SPAN_DAY, G_TIME_SPAN_DAY,
                             (gint64)MOST_AT_ONCE),
        NULL);
}

static void prune(gpointer data) {
    Service *service = data;
    Store *store = service->store;
    service->pruning = 0;
    Retention retention;
    /* Nothing goes while the settings have an error, since they may mean to keep more. `askfirst log` reports it. */
    g_autoptr(GVariant) rows = retention_read(&retention, NULL) ? find_excess(store, &retention) : NULL;
    if (!rows || g_variant_n_children(rows) == 0)
        return;

    g_autoptr(GVariant) excess = g_variant_get_child_value(rows, 0);
    g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(excess);
    store_note(store, "BEGIN IMMEDIATE", NULL);
    chain_append(store, &entry);
    /* Only if that entry was written: without it, the chain would have no start. */
    store_note(store, "DELETE FROM log WHERE id <= :id AND (SELECT target FROM log ORDER BY id DESC LIMIT 1) = :target",
               excess);
    store_note(store, "COMMIT", NULL);
    announce_change(service);
    prune_soon(service);
}

void prune_soon(Service *service) {
    if (!service->pruning)
        service->pruning = g_timeout_add_once(DELAY_MS, prune, service);
}
