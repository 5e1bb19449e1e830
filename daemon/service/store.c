#include "daemon/service/store.h"

#include "daemon/client/protocol.h"

#include <sqlite3.h>
#include <string.h>
#include <syslog.h>

struct Store {
    sqlite3 *db;
    char *path;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Entry N takes the schema from version N to N + 1. A released entry never changes. */
static const char *const migrations[] = {
    "CREATE TABLE grants (id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, project BLOB, run TEXT,"
    "  kind TEXT NOT NULL, target BLOB NOT NULL, scope TEXT NOT NULL, verdict TEXT NOT NULL,"
    "  created INTEGER NOT NULL, expires INTEGER, by TEXT NOT NULL);"
    "CREATE INDEX grants_by_agent ON grants (agent, target);"
    "CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, event TEXT NOT NULL, agent TEXT,"
    "  project BLOB, run TEXT, kind TEXT, target BLOB, verdict TEXT, by TEXT, program BLOB, count INTEGER);"
    "CREATE TABLE scratch (identity TEXT NOT NULL, agent TEXT NOT NULL, project BLOB, created INTEGER NOT NULL);"
    "CREATE INDEX scratch_by_identity ON scratch (identity);",
};

static bool fail_sqlite(const Store *store, GError **error) {
    return fail(error, "cannot use %s: %s", store->path, sqlite3_errmsg(store->db));
}

static bool execute(Store *store, const char *script, GError **error) {
    return sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK || fail_sqlite(store, error);
}

static bool migrate(Store *store, GError **error) {
    g_autoptr(GVariant) rows = store_query(store, "PRAGMA user_version", NULL, error);
    if (!rows)
        return false;
    g_autoptr(GVariant) row = g_variant_get_child_value(rows, 0);
    gint64 version = 0;
    g_variant_lookup(row, "user_version", "x", &version);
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

Store *store_open(const char *path, GError **error) {
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    if (sqlite3_open(path, &store->db) != SQLITE_OK) {
        fail_sqlite(store, error);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, 2000);
    return migrate(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store) {
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}

static void bind_values(sqlite3_stmt *statement, GVariant *values) {
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *key = sqlite3_bind_parameter_name(statement, i) + 1, *text;
        gint64 number;
        if (g_variant_lookup(values, key, "&s", &text))
            sqlite3_bind_text(statement, i, text, -1, SQLITE_STATIC);
        else if (g_variant_lookup(values, key, "^&ay", &text))
            sqlite3_bind_blob(statement, i, text, (int)strlen(text), SQLITE_STATIC);
        else if (g_variant_lookup(values, key, "x", &number))
            sqlite3_bind_int64(statement, i, number);
    }
}

static void add_row(GVariantBuilder *rows, sqlite3_stmt *statement) {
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

GVariant *store_query(Store *store, const char *sql, GVariant *values, GError **error) {
    g_autoptr(GVariant) held = values ? g_variant_ref_sink(values) : NULL;
    g_autoptr(sqlite3_stmt) statement = NULL;
    g_auto(GVariantBuilder) rows = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));

    int status = sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL);
    if (status == SQLITE_OK) {
        bind_values(statement, held);
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            add_row(&rows, statement);
    }
    if (status == SQLITE_DONE)
        return g_variant_ref_sink(g_variant_builder_end(&rows));
    fail_sqlite(store, error);
    return NULL;
}

GVariant *store_commit(Store *store, const char *sql, GVariant *values, GError **error) {
    store_note(store, "PRAGMA synchronous = FULL", NULL);
    GVariant *rows = store_query(store, sql, values, error);
    store_note(store, "PRAGMA synchronous = NORMAL", NULL);
    return rows;
}

void store_note(Store *store, const char *sql, GVariant *values) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) rows = store_query(store, sql, values, &error);
    if (error)
        syslog(LOG_WARNING, "%s", error->message);
}
