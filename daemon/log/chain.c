#include "daemon/log/chain.h"

#define CHAIN_VALUES                                                                                                   \
    ":time, :event, :agent, :project, :run, :kind, :target, :path, :verdict, :scope, :expires, :by, :request, :grant," \
    " :program, :command, :count"

#define CHAIN_LATER_VALUES ":subject, :method, :reason, :note, :sealed"

#define DIGEST(usual, later) "iif(coalesce(" later ") ISNULL, digest(" usual "), digest(" usual ", " later "))"

/* The sequence remembers entries that were cut off the end, so that they leave a gap. */
#define LAST_ID                                                                                                        \
    "max(ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'log'), 0), ifnull((SELECT max(id) FROM log), 0))"

#define LAST_HASH "ifnull((SELECT hash FROM log ORDER BY id DESC LIMIT 1), '')"

#define NEW_HASH DIGEST(LAST_HASH ", " LAST_ID " + 1, " CHAIN_VALUES, CHAIN_LATER_VALUES)

/* What the hash of `entry` has to be, in a chain that begins after `start`. */
#define PREVIOUS_HASH                                                                                                  \
    "iif(id = (SELECT id + 1 FROM start), (SELECT hash FROM start), (SELECT hash FROM log WHERE id = entry.id - 1))"
#define DUE_HASH DIGEST(PREVIOUS_HASH ", id, " CHAIN_COLUMNS, CHAIN_LATER_COLUMNS)

bool chain_append(Store *store, const LogRow *row, GError **error) {
    static const char sql[] = "INSERT INTO log (id, " CHAIN_COLUMNS ", " CHAIN_LATER_COLUMNS ", hash)"
                              " VALUES (" LAST_ID " + 1, " CHAIN_VALUES ", " CHAIN_LATER_VALUES ", " NEW_HASH ")";
    const Parameter parameters[] = {
        SQL_NUMBER(":time", row->time),
        SQL_TEXT(":event", row->event),
        SQL_TEXT(":agent", row->agent),
        SQL_BYTES(":project", row->project),
        SQL_TEXT(":run", row->run),
        SQL_TEXT(":kind", row->kind),
        SQL_BYTES(":target", row->target),
        SQL_BYTES(":path", row->path),
        SQL_TEXT(":verdict", row->verdict),
        SQL_TEXT(":scope", row->scope),
        SQL_NUMBER_OR_NULL(":expires", row->expires),
        SQL_TEXT(":by", row->by),
        SQL_TEXT(":request", row->request),
        SQL_TEXT(":grant", row->grant),
        SQL_BYTES(":program", row->program),
        SQL_BYTES(":command", row->command),
        SQL_NUMBER_OR_NULL(":count", row->count),
        SQL_TEXT(":subject", row->subject),
        SQL_BYTES(":method", row->method),
        SQL_BYTES(":reason", row->reason),
        SQL_BYTES(":note", row->note),
        SQL_TEXT(":sealed", row->sealed),
        {0},
    };
    return store_execute(store, sql, parameters, error);
}

/* What a pass over the whole log has found. */
typedef struct {
    gint64 start;        /* the ID after which the chain starts */
    gint64 last;         /* the highest ID that was ever given out */
    gint64 first_broken; /* the first entry that does not follow from the one before, or else last + 1 */
    gint64 last_sound;   /* the last entry that there is before that one */
    char *head;
    gint64 kept_id;
    char *head_at_kept_id;
} Findings;

static void findings_clear(Findings *findings) {
    g_free(findings->head);
    g_free(findings->head_at_kept_id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/*
 * This is one statement, so that it sees one state of the log while the daemon goes on writing. The chain starts after
 * the entry that the latest pruning names as "ID:HASH", or else after entry 0. The columns are the fields of Findings.
 */
static const char findings_sql[] =
    "WITH anchor (head) AS ("
    "  SELECT ifnull((SELECT CAST(target AS TEXT) FROM log WHERE event = 'prune' ORDER BY id DESC LIMIT 1), '0:')),"
    " start (id, hash) AS MATERIALIZED ("
    "  SELECT CAST(head AS INTEGER), substr(head, instr(head, ':') + 1) FROM anchor),"
    " broken (id) AS MATERIALIZED ("
    "  SELECT ifnull((SELECT id FROM log AS entry"
    "    WHERE hash IS NOT " DUE_HASH
    "    OR id > (SELECT id + 1 FROM start) AND NOT EXISTS (SELECT 1 FROM log WHERE id = entry.id - 1)"
    "    ORDER BY id LIMIT 1), " LAST_ID " + 1))"
    "SELECT start.id, " LAST_ID ", broken.id,"
    "  ifnull((SELECT max(id) FROM log WHERE id < broken.id), start.id),"
    "  (SELECT id || ':' || hash FROM log ORDER BY id DESC LIMIT 1),"
    "  CAST(:head AS INTEGER),"
    "  ifnull((SELECT id || ':' || hash FROM log WHERE id = CAST(:head AS INTEGER)), start.id || ':' || start.hash)"
    " FROM start, broken";

static void read_findings(Row *row, void *data) {
    Findings *findings = data;
    findings->start = row_number(row, 0);
    findings->last = row_number(row, 1);
    findings->first_broken = row_number(row, 2);
    findings->last_sound = row_number(row, 3);
    findings->head = g_strdup(row_string(row, 4));
    findings->kept_id = row_number(row, 5);
    findings->head_at_kept_id = g_strdup(row_string(row, 6));
}

static bool check_findings(const Findings *findings, const char *kept_head, GError **error) {
    if (findings->last_sound + 1 < findings->first_broken)
        return fail(error, "entry %" G_GINT64_FORMAT " of the log was removed", findings->last_sound + 1);
    if (findings->first_broken <= findings->last)
        return fail(error, "entry %" G_GINT64_FORMAT " of the log was changed", findings->first_broken);

    if (!kept_head || g_strcmp0(kept_head, findings->head_at_kept_id) == 0)
        return true;
    if (findings->kept_id < findings->start)
        return fail(error, "entry %" G_GINT64_FORMAT " has been pruned, so that head proves nothing any more",
                    findings->kept_id);
    return fail(error,
                "the log does not lead to that head: it was rewritten or cut at or before entry %" G_GINT64_FORMAT,
                findings->kept_id);
}

bool chain_verify(Store *store, const char *kept_head, gint64 *entries, char **head, GError **error) {
    g_auto(Findings) findings = {0};
    if (!store_query(store, findings_sql, PARAMETERS(SQL_TEXT(":head", kept_head)), read_findings, &findings, error))
        return false;
    if (!check_findings(&findings, kept_head, error))
        return false;

    *entries = findings.last - findings.start;
    *head = g_steal_pointer(&findings.head);
    return true;
}
