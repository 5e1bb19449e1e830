#include "daemon/runs/scratch.h"

#include "daemon/log/sealing.h"

enum { KEPT_DAYS = 30 };

/* A claim has only the tag of its project, so that it does not say what an encrypted log hides. */
bool scratch_claim(Store *store, const RunInfo *run, const char *identity, GError **error) {
    g_autofree char *tag = sealing_project_tag(run->project);
    const Parameter parameters[] = {
        SQL_TEXT(":identity", identity),
        SQL_TEXT(":agent", run->agent),
        SQL_BYTES(":project", tag),
        SQL_NUMBER(":now", g_get_real_time()),
        {0},
    };
    return store_execute(store, "INSERT INTO scratch VALUES (:identity, :agent, :project, :now)", parameters, error);
}

bool scratch_find_claim(Store *store, const RunInfo *run, const char *identity, bool *is_claimed, GError **error) {
    /* Release 0.1.0 stored the project's path. */
    static const char sql[] = "SELECT count(*) FROM scratch WHERE identity = :identity AND agent = :agent"
                              " AND (project IS :tag OR project IS :project)";
    g_autofree char *tag = sealing_project_tag(run->project);
    const Parameter parameters[] = {
        SQL_TEXT(":identity", identity),
        SQL_TEXT(":agent", run->agent),
        SQL_BYTES(":project", run->project),
        SQL_BYTES(":tag", tag),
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
