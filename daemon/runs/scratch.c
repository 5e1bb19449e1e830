#include "daemon/runs/scratch.h"

enum { KEPT_DAYS = 30 };

bool scratch_claim(Store *store, const RunInfo *run, const char *identity, GError **error) {
    const Parameter parameters[] = {
        SQL_TEXT(":identity", identity),
        SQL_TEXT(":agent", run->agent),
        SQL_BYTES(":project", run->project),
        SQL_NUMBER(":now", g_get_real_time()),
        {0},
    };
    return store_execute(store, "INSERT INTO scratch VALUES (:identity, :agent, :project, :now)", parameters, error);
}

bool scratch_find_claim(Store *store, const RunInfo *run, const char *identity, bool *is_claimed, GError **error) {
    static const char sql[] =
        "SELECT count(*) FROM scratch WHERE identity = :identity AND agent = :agent AND project IS :project";
    const Parameter parameters[] = {
        SQL_TEXT(":identity", identity),
        SQL_TEXT(":agent", run->agent),
        SQL_BYTES(":project", run->project),
        {0},
    };

    gint64 count = 0;
    if (!store_query(store, sql, parameters, row_read_number, &count, error))
        return false;

    *is_claimed = count > 0;
    return true;
}

bool scratch_prune(Store *store, GError **error) {
    gint64 limit = g_get_real_time() - KEPT_DAYS * G_TIME_SPAN_DAY;
    return store_execute(store, "DELETE FROM scratch WHERE created < :limit", PARAMETERS(SQL_NUMBER(":limit", limit)),
                         error);
}
