#include "daemon/log/prune.h"

#include "daemon/log/chain.h"

enum { MOST_AT_ONCE = 2000 }; /* Runs wait for the daemon meanwhile. */

/* The entries that are to go. */
typedef struct {
    gint64 last_id;
    char *head; /* "ID:HASH" of the last one; NULL if there are none */
    gint64 count;
} Excess;

static void excess_clear(Excess *excess) {
    g_free(excess->head);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Excess, excess_clear)

static void read_excess(Row *row, void *data) {
    Excess *excess = data;
    excess->last_id = row_number(row, 0);
    excess->head = g_strdup(row_string(row, 1));
    excess->count = row_number(row, 2);
}

/* Each pruning is itself an entry, so it waits until a day is overdue, or else makes room for a tenth more. */
static bool find_excess(Store *store, const Retention *retention, Excess *excess, GError **error) {
    static const char sql[] =
        "WITH span (first, last) AS (SELECT (SELECT min(id) FROM log), (SELECT max(id) FROM log)),"
        " bound (id) AS (SELECT min(first + :most - 1, max("
        "   iif(last - first >= :entries, last - :entries + min(:entries / 10, :most / 2) + 1, 0),"
        "   iif((SELECT min(time) FROM log_peaks) < :oldest - :day,"
        "       ifnull((SELECT id - 1 FROM log_peaks WHERE time >= :oldest ORDER BY time LIMIT 1), last), 0)))"
        "  FROM span)"
        "SELECT id, id || ':' || hash, id - first + 1"
        " FROM log, span WHERE id <= (SELECT id FROM bound) ORDER BY id DESC LIMIT 1";
    const Parameter parameters[] = {
        SQL_NUMBER(":entries", retention->entries),
        SQL_NUMBER(":oldest", g_get_real_time() - retention->days * G_TIME_SPAN_DAY),
        SQL_NUMBER(":day", G_TIME_SPAN_DAY),
        SQL_NUMBER(":most", MOST_AT_ONCE),
        {0},
    };
    return store_query(store, sql, parameters, read_excess, excess, error);
}

/* The entries go only together with one that names the last of them: without it, the chain would have no start. */
static bool remove_excess(Store *store, void *data, GError **error) {
    const Excess *excess = data;
    g_autoptr(LogRow) row = log_row_new(&(LogEntry){.event = LOG_EVENT_PRUNE, .count = excess->count}, NULL);
    row->target = excess->head; /* A hash must not be scrubbed, however much it looks like a secret. */
    if (!chain_append(store, row, error))
        return false;

    return store_execute(store, "DELETE FROM log WHERE id <= :id", PARAMETERS(SQL_NUMBER(":id", excess->last_id)),
                         error);
}

bool prune_log(Store *store, const Retention *retention, bool *has_pruned, GError **error) {
    g_auto(Excess) excess = {0};
    if (!find_excess(store, retention, &excess, error))
        return false;

    *has_pruned = excess.head != NULL;
    if (!excess.head)
        return true;
    return store_transact(store, COMMIT_FAST, remove_excess, &excess, error);
}
