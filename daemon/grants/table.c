#include "daemon/grants/table.h"

#include "protocol/grant_rows.h"
#include "protocol/protocol.h"

enum { USUAL_STRINGS_SIZE = 256 };

/* A statement that has this condition takes the parameters CLOCKS. */
#define IS_CURRENT "(expires IS NULL OR expires > :now AND deadline > :uptime)"
#define CLOCKS SQL_NUMBER(":now", g_get_real_time()), SQL_NUMBER(":uptime", protocol_uptime())

/* A statement that has this condition, and one on :agent, takes RUN_PARAMETERS. */
#define HOLDS_IN_RUN "(project ISNULL OR project IN (:project, :repository)) AND (run ISNULL OR run = :run)"
#define RUN_PARAMETERS(run)                                                                                            \
    SQL_TEXT(":agent", (run)->agent), SQL_BYTES(":project", (run)->project),                                           \
        SQL_BYTES(":repository", (run)->repository), SQL_TEXT(":run", (run)->id)

/* An agent's grants include those of its servers, AGENT/SERVER. The character after the slash is the zero. */
#define IS_AGENTS "(agent = :agent OR (agent > :agent || '/' AND agent < :agent || '0'))"

/* What add_stored_grant() reads. */
#define STORED_COLUMNS "id, agent, project, run, target, label, expires, kind, scope, verdict"

/* The column `deadline` is a time since boot, and the column `boot` says since which. */
static const char *boot_id(void) {
    static char *id;
    if (id)
        return id;

    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL))
        id = g_uuid_string_random();
    return id;
}

static void stored_grant_free(gpointer data) {
    StoredGrant *stored = data;
    g_string_chunk_free(stored->strings);
    g_free(stored);
}

GPtrArray *stored_grants_new(void) {
    return g_ptr_array_new_with_free_func(stored_grant_free);
}

static const char *copy_column(StoredGrant *stored, Row *row, int column) {
    const char *text = row_string(row, column);
    if (!text)
        return NULL;
    return g_string_chunk_insert(stored->strings, text);
}

static bool parse_names(Grant *grant, const char *kind, const char *scope, const char *verdict) {
    if (!kind || !scope || !verdict)
        return false;
    if (!kind_parse(kind, &grant->kind, NULL))
        return false;
    if (!scope_parse(scope, &grant->scope, NULL))
        return false;
    return verdict_parse(verdict, &grant->verdict, NULL);
}

static void add_stored_grant(Row *row, void *array) {
    StoredGrant *stored = g_new0(StoredGrant, 1);
    stored->strings = g_string_chunk_new(USUAL_STRINGS_SIZE);

    Grant *grant = &stored->grant;
    grant->id = copy_column(stored, row, 0);
    grant->agent = copy_column(stored, row, 1);
    grant->project = copy_column(stored, row, 2);
    grant->run = copy_column(stored, row, 3);
    grant->target = copy_column(stored, row, 4);
    grant->label = copy_column(stored, row, 5);
    grant->expires = row_number(row, 6);
    stored->is_understood = parse_names(grant, row_string(row, 7), row_string(row, 8), row_string(row, 9));

    g_ptr_array_add(array, stored);
}

char *grant_table_insert(Store *store, const Grant *grant, Decider by, GError **error) {
    static const char sql[] =
        "INSERT INTO grants (agent, project, run, kind, target, label, scope, verdict, by, created, expires,"
        "                    boot, deadline)"
        " VALUES (:agent, :project, :run, :kind, :target, :label, :scope, :verdict, :by, :now, :expires,"
        "         :boot, :uptime + :expires - :now)"
        " RETURNING id";
    const Parameter parameters[] = {
        SQL_TEXT(":agent", grant->agent),
        SQL_BYTES(":project", grant->project),
        SQL_TEXT(":run", grant->run),
        SQL_TEXT(":kind", kind_name(grant->kind)),
        SQL_BYTES(":target", grant->target),
        SQL_BYTES(":label", grant->label),
        SQL_TEXT(":scope", scope_name(grant->scope)),
        SQL_TEXT(":verdict", verdict_name(grant->verdict)),
        SQL_TEXT(":by", decider_name(by)),
        SQL_NUMBER_OR_NULL(":expires", grant->expires),
        SQL_TEXT(":boot", boot_id()),
        CLOCKS,
        {0},
    };

    g_autofree char *id = NULL;
    if (!store_query(store, sql, parameters, row_read_string, &id, error))
        return NULL;
    return g_steal_pointer(&id);
}

bool grant_table_find_alike(Store *store, const Grant *grant, GPtrArray *found, GError **error) {
    static const char sql[] = "SELECT " STORED_COLUMNS " FROM grants"
                              " WHERE agent = :agent AND target = :target AND kind = :kind"
                              " AND project IS :project AND run IS :run AND " IS_CURRENT " ORDER BY id";
    const Parameter parameters[] = {
        SQL_TEXT(":agent", grant->agent),
        SQL_BYTES(":target", grant->target),
        SQL_TEXT(":kind", kind_name(grant->kind)),
        SQL_BYTES(":project", grant->project),
        SQL_TEXT(":run", grant->run),
        CLOCKS,
        {0},
    };
    return store_query(store, sql, parameters, add_stored_grant, found, error);
}

bool grant_table_find_denies(Store *store, const RunInfo *run, GPtrArray *found, GError **error) {
    static const char sql[] = "SELECT " STORED_COLUMNS " FROM grants"
                              " WHERE agent = :agent AND verdict = 'deny' AND " IS_CURRENT " AND " HOLDS_IN_RUN;
    const Parameter parameters[] = {RUN_PARAMETERS(run), CLOCKS, {0}};
    return store_query(store, sql, parameters, add_stored_grant, found, error);
}

bool grant_table_delete(Store *store, const char *id, const char *agent, GPtrArray *deleted, GError **error) {
    /* The ID is compared as text, or "1.0" and " 1" would name grant 1 too. */
    static const char sql[] =
        "DELETE FROM grants WHERE CAST(id AS TEXT) = :id OR " IS_AGENTS " RETURNING " STORED_COLUMNS;
    return store_query(store, sql, PARAMETERS(SQL_TEXT(":id", id), SQL_TEXT(":agent", agent)), add_stored_grant,
                       deleted, error);
}

bool grant_table_mark_used(Store *store, const char *id, GError **error) {
    return store_execute(store, "UPDATE grants SET used = :now WHERE id = :id",
                         PARAMETERS(SQL_TEXT(":id", id), SQL_NUMBER(":now", g_get_real_time())), error);
}

bool grant_table_delete_expired(Store *store, gint64 *wait, GError **error) {
    /* Only the wall clock knows how long the machine was off. */
    static const char carry_over_reboot[] =
        "UPDATE grants SET boot = :boot, deadline = :uptime + expires - max(:now, created)"
        " WHERE expires NOTNULL AND boot IS NOT :boot";
    static const char delete_expired[] = "DELETE FROM grants WHERE boot = :boot AND NOT " IS_CURRENT;
    static const char find_wait[] = "SELECT min(min(expires - :now, deadline - :uptime)) FROM grants WHERE " IS_CURRENT;

    /* All three get the same time, so that no grant ends between them unnoticed. */
    Parameter now = SQL_NUMBER(":now", g_get_real_time());
    Parameter uptime = SQL_NUMBER(":uptime", protocol_uptime());
    Parameter boot = SQL_TEXT(":boot", boot_id());

    if (!store_execute(store, carry_over_reboot, PARAMETERS(now, uptime, boot), error))
        return false;
    if (!store_execute(store, delete_expired, PARAMETERS(now, uptime, boot), error))
        return false;
    return store_query(store, find_wait, PARAMETERS(now, uptime), row_read_number, wait, error);
}

bool grant_table_delete_of_run(Store *store, const char *agent, const char *run, GError **error) {
    /* The agent is named so that its index serves. */
    return store_execute(store, "DELETE FROM grants WHERE agent = :agent AND run = :run",
                         PARAMETERS(SQL_TEXT(":agent", agent), SQL_TEXT(":run", run)), error);
}

static void add_string(Row *row, void *array) {
    g_ptr_array_add(array, g_strdup(row_string(row, 0)));
}

bool grant_table_delete_of_ended_runs(Store *store, GPtrArray *live_runs, GError **error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    if (!store_query(store, "SELECT DISTINCT run FROM grants WHERE run NOTNULL", NULL, add_string, runs, error))
        return false;

    for (guint i = 0; i < runs->len; i++) {
        const char *run = runs->pdata[i];
        if (g_ptr_array_find_with_equal_func(live_runs, run, g_str_equal, NULL))
            continue;
        if (!store_execute(store, "DELETE FROM grants WHERE run = :run", PARAMETERS(SQL_TEXT(":run", run)), error))
            return false;
    }
    return true;
}

GVariant *grant_table_list(Store *store, const char *agent, GError **error) {
    static const char sql[] =
        "SELECT CAST(id AS TEXT) AS id, agent, project, run, kind, target, scope, verdict, expires, created, by, used"
        " FROM grants WHERE (:agent = '' OR " IS_AGENTS ") AND " IS_CURRENT " ORDER BY grants.id";

    g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    if (!store_query(store, sql, PARAMETERS(SQL_TEXT(":agent", agent), CLOCKS), row_add_to_list, &list, error))
        return NULL;
    return g_variant_ref_sink(g_variant_builder_end(&list));
}

static void pack_row(Row *row, void *packer) {
    GrantRow grant = {
        .id = row_string(row, 0),
        .kind = row_string(row, 1),
        .target = row_string(row, 2),
        .numbers = {row_number(row, 3), row_number(row, 4), row_number(row, 5), row_number(row, 6)},
    };
    grant_packer_add(packer, &grant);
}

GVariant *grant_table_list_for_run(Store *store, const RunInfo *run, GError **error) {
    /*
     * A verdict that has been damaged denies. A server's grant has the kind KIND/SERVER, which an older broker skips.
     */
    static const char sql[] = "SELECT id, ifnull(kind, '') || substr(agent, length(:agent) + 1), ifnull(target, ''),"
                              " verdict IS NOT 'allow', run ISNULL, expires, deadline FROM grants WHERE " IS_AGENTS
                              " AND " IS_CURRENT " AND " HOLDS_IN_RUN;
    const Parameter parameters[] = {RUN_PARAMETERS(run), CLOCKS, {0}};

    g_autoptr(GrantPacker) packer = grant_packer_new();
    if (!store_query(store, sql, parameters, pack_row, packer, error))
        return NULL;

    g_autoptr(GVariant) packed = grant_packer_pack(packer);
    return run->takes_packed_grants ? g_steal_pointer(&packed) : grant_rows_unpack(packed);
}
