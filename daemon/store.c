#include "daemon/store.h"

#include "protocol/protocol.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>

enum { MAX_TUPLE = 16 };

struct Store {
    sqlite3 *db;
    char *path;
    GHashTable *statements; /* by their text; preparing one costs more than running it */
};

#define FACET_COLUMNS "(agent, project, event, kind, verdict)"
#define NEW_FACET FACET_COLUMNS " IS (new.agent, new.project, new.event, new.kind, new.verdict)"
#define OLD_FACET FACET_COLUMNS " IS (old.agent, old.project, old.event, old.kind, old.verdict)"

/* Entry N takes the schema from version N to N + 1. A released entry never changes. */
static const char *const migrations[] = {
    "CREATE TABLE grants (id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, project BLOB, run TEXT,"
    "  kind TEXT NOT NULL, target BLOB NOT NULL, scope TEXT NOT NULL, verdict TEXT NOT NULL,"
    "  created INTEGER NOT NULL, expires INTEGER, by TEXT NOT NULL, used INTEGER, label BLOB NOT NULL);"
    "CREATE INDEX grants_by_agent ON grants (agent, target);"
    "CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, event TEXT NOT NULL, agent TEXT,"
    "  project BLOB, run TEXT, kind TEXT, target BLOB, path BLOB, verdict TEXT, scope TEXT, expires INTEGER, by TEXT,"
    "  request TEXT, grant TEXT, program BLOB, command BLOB, count INTEGER, hash TEXT NOT NULL);"
    "CREATE INDEX log_by_run ON log (run);"
    /* The few combinations that occur. A filter picks among them, so one index serves every mix of these columns. */
    "CREATE INDEX log_by_facet ON log (agent, project, event, kind, verdict);"
    "CREATE TABLE log_facets (agent TEXT, project BLOB, event TEXT, kind TEXT, verdict TEXT);"
    "CREATE INDEX log_facets_whole ON log_facets (agent, project, event, kind, verdict);"
    /* The entries that are later than all before them. This finds the first since a time, though clocks go back. */
    "CREATE TABLE log_peaks (time INTEGER PRIMARY KEY, id INTEGER NOT NULL);"
    "CREATE TRIGGER log_added AFTER INSERT ON log BEGIN"
    "  INSERT INTO log_facets SELECT new.agent, new.project, new.event, new.kind, new.verdict"
    "    WHERE NOT EXISTS (SELECT 1 FROM log_facets WHERE " NEW_FACET ");"
    "  INSERT INTO log_peaks SELECT new.time, new.id WHERE new.time > ifnull((SELECT max(time) FROM log_peaks), 0);"
    "END;"
    "CREATE TRIGGER log_removed AFTER DELETE ON log BEGIN"
    "  DELETE FROM log_facets WHERE " OLD_FACET " AND NOT EXISTS (SELECT 1 FROM log WHERE " OLD_FACET ");"
    "  DELETE FROM log_peaks WHERE time = old.time AND id = old.id;"
    "END;"
    "CREATE TABLE scratch (identity TEXT NOT NULL, agent TEXT NOT NULL, project BLOB, created INTEGER NOT NULL);"
    "CREATE INDEX scratch_by_identity ON scratch (identity);",

    "ALTER TABLE grants ADD boot TEXT; ALTER TABLE grants ADD deadline INTEGER;",
};

static bool fail_sqlite(const Store *store, GError **error) {
    int code = sqlite3_errcode(store->db);
    return fail(error, "cannot use %s: %s%s", store->path, sqlite3_errmsg(store->db),
                code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? "; restore it, or move it away to start afresh" : "");
}

static bool execute(Store *store, const char *script, GError **error) {
    return sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK || fail_sqlite(store, error);
}

static bool migrate(Store *store, GError **error) {
    if (sqlite3_db_readonly(store->db, "main"))
        return fail(error, "%s is read-only, so nothing could be revoked or logged; make it writable", store->path);
    g_autoptr(GVariant) rows = store_query(store, "PRAGMA user_version", NULL, error);
    if (!rows)
        return false;
    g_autoptr(GVariant) row = g_variant_get_child_value(rows, 0);
    gint64 version = field_get_number(row, "user_version");
    if ((guint64)version > G_N_ELEMENTS(migrations))
        return fail(error, "%s was written by a newer askfirst; upgrade, or move that file away", store->path);

    if (!execute(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL", error))
        return false;
    for (size_t i = version; i < G_N_ELEMENTS(migrations); i++) {
        g_autofree char *script =
            g_strdup_printf("BEGIN IMMEDIATE; %s PRAGMA user_version = %zu; COMMIT", migrations[i], i + 1);
        if (!execute(store, script, error))
            return false;
    }
    return true;
}

/* Each value is hashed as its type's letter, its length, a colon and its bytes, so that no two lists read alike. */
static void digest(sqlite3_context *context, int count, sqlite3_value **values) {
    static const char letters[] = {
        [SQLITE_INTEGER] = 'i', [SQLITE_FLOAT] = 'f', [SQLITE_TEXT] = 's', [SQLITE_BLOB] = 'b', [SQLITE_NULL] = 'n'};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int i = 0; i < count; i++) {
        char letter = letters[sqlite3_value_type(values[i])], prefix[16];
        const guchar *bytes = sqlite3_value_blob(values[i]);
        int length = sqlite3_value_bytes(values[i]);
        g_checksum_update(checksum, (guchar *)prefix, g_snprintf(prefix, sizeof prefix, "%c%d:", letter, length));
        g_checksum_update(checksum, bytes, length);
    }
    sqlite3_result_text(context, g_checksum_get_string(checksum), -1, SQLITE_TRANSIENT);
}

static void finalize(gpointer statement) {
    sqlite3_finalize(statement);
}

Store *store_open(const char *path, GError **error) {
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    struct stat st; /* It may be a restored copy. SQLite gives its other files this one's mode. */
    if (stat(path, &st) == 0 && (st.st_mode & 077))
        chmod(path, st.st_mode & 0600);
    if (sqlite3_open(path, &store->db) != SQLITE_OK) {
        fail_sqlite(store, error);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, 2000);
    sqlite3_create_function(store->db, "digest", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, digest, NULL, NULL);
    return migrate(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store) {
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const Store *store) {
    return store->path;
}

bool store_has_moved(const Store *store) {
    int has_moved = 0;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved;
}

static void bind_values(sqlite3_stmt *statement, GVariant *values) {
    GVariantIter iter;
    const char *key;
    GVariant *value;
    for (g_variant_iter_init(&iter, values); g_variant_iter_loop(&iter, "{&sv}", &key, &value);) {
        g_autofree char *name = g_strconcat(":", key, NULL);
        int index = sqlite3_bind_parameter_index(statement, name);
        if (!index)
            continue;
        if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING)) {
            sqlite3_bind_text(statement, index, g_variant_get_string(value, NULL), -1, SQLITE_TRANSIENT);
        } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING)) {
            const char *bytes = g_variant_get_bytestring(value);
            sqlite3_bind_blob(statement, index, bytes, (int)strlen(bytes), SQLITE_TRANSIENT);
        } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_INT64)) {
            sqlite3_bind_int64(statement, index, g_variant_get_int64(value));
        }
    }
}

static sqlite3_stmt *prepare(Store *store, const char *sql) {
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (!statement && sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) == SQLITE_OK)
        g_hash_table_insert(store->statements, g_strdup(sql), statement);
    return statement;
}

static void add_dictionary(GVariantBuilder *rows, sqlite3_stmt *statement) {
    g_variant_builder_open(rows, G_VARIANT_TYPE_VARDICT);
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *key = sqlite3_column_name(statement, i);
        int type = sqlite3_column_type(statement, i);
        if (type == SQLITE_INTEGER)
            field_number(rows, key, sqlite3_column_int64(statement, i));
        else
            (type == SQLITE_BLOB ? field_bytes : field_text)(rows, key,
                                                             (const char *)sqlite3_column_text(statement, i));
    }
    g_variant_builder_close(rows);
}

static void add_tuple(GVariantBuilder *rows, const GVariantType *type, sqlite3_stmt *statement) {
    GVariant *items[MAX_TUPLE];
    int count = 0;
    for (type = g_variant_type_first(type); type; type = g_variant_type_next(type), count++) {
        bool is_number = g_variant_type_equal(type, G_VARIANT_TYPE_INT64);
        const char *text = is_number ? NULL : (const char *)sqlite3_column_text(statement, count) ?: "";
        items[count] = is_number                       ? g_variant_new_int64(sqlite3_column_int64(statement, count))
                       : g_variant_type_is_array(type) ? g_variant_new_bytestring(text)
                                                       : g_variant_new_take_string(g_utf8_make_valid(text, -1));
    }
    g_variant_builder_add_value(rows, g_variant_new_tuple(items, count));
}

GVariant *store_query_tuples(Store *store, const char *type, const char *sql, GVariant *values, GError **error) {
    g_autoptr(GVariant) held = values ? g_variant_ref_sink(values) : NULL;
    g_auto(GVariantBuilder) rows = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(type));
    const GVariantType *row = g_variant_type_element(G_VARIANT_TYPE(type));
    sqlite3_stmt *statement = prepare(store, sql);
    int status = SQLITE_ERROR;
    if (statement) {
        sqlite3_clear_bindings(statement);
        if (held)
            bind_values(statement, held);
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            g_variant_type_is_tuple(row) ? add_tuple(&rows, row, statement) : add_dictionary(&rows, statement);
        sqlite3_reset(statement);
    }
    if (status == SQLITE_DONE)
        return g_variant_ref_sink(g_variant_builder_end(&rows));
    fail_sqlite(store, error);
    if (!sqlite3_get_autocommit(store->db)) /* Left open, it would swallow later changes that are acknowledged. */
        execute(store, "ROLLBACK", NULL);
    return NULL;
}

GVariant *store_query(Store *store, const char *sql, GVariant *values, GError **error) {
    return store_query_tuples(store, "aa{sv}", sql, values, error);
}

GVariant *store_commit(Store *store, const char *sql, GVariant *values, GError **error) {
    G_GNUC_UNUSED g_autoptr(GVariant) held = g_variant_ref_sink(values);
    if (store_has_moved(store)) {
        (void)fail(error, "%s has been moved or deleted; try again", store->path);
        return NULL;
    }
    execute(store, "PRAGMA synchronous = FULL", NULL);
    GVariant *rows = store_query(store, sql, values, error);
    execute(store, "PRAGMA synchronous = NORMAL", NULL);
    return rows;
}

void store_note(Store *store, const char *sql, GVariant *values) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) rows = store_query(store, sql, values, &error);
    if (error)
        syslog(LOG_WARNING, "%s", error->message);
}
