#include "daemon/store/store.h"

#include "daemon/store/filesystem.h"
#include "daemon/store/full_disk.h"
#include "daemon/store/schema.h"

#include <sys/stat.h>

#define LOCK_ERROR g_quark_from_static_string("askfirst-database-locked")
#define DISK_ERROR g_quark_from_static_string("askfirst-database-disk")

/* How long a statement waits for another program's lock, and how long after such a wait has run out none waits. */
#define LOCK_WAIT G_TIME_SPAN_SECOND
#define LOCK_REMEMBERED (10 * G_TIME_SPAN_SECOND)
#define LOCK_POLL_INTERVAL (5 * G_TIME_SPAN_MILLISECOND)

struct Store {
    sqlite3 *db;
    char *path;
    GHashTable *statements; /* by their text; preparing one costs more than running it */
    gint64 wait_ends;       /* of the present wait for a lock, in monotonic time */
    gint64 no_wait_until;
};

static bool fail_sqlite(const Store *store, GError **error) {
    int code = sqlite3_errcode(store->db);
    const char *cause = sqlite3_errmsg(store->db);

    if (code == SQLITE_BUSY) {
        g_set_error(error, LOCK_ERROR, 0,
                    "the database %s is locked by another program; close that program (fuser names it) and try again",
                    store->path);
        return false;
    }
    /* SQLite reports a full quota as an I/O error. */
    if (code == SQLITE_FULL || code == SQLITE_IOERR) {
        g_set_error(error, DISK_ERROR, 0, "cannot use %s: %s", store->path, cause);
        return false;
    }

    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail(error, "cannot use %s: %s; " STORE_DAMAGE_ADVICE, store->path, cause);
    return fail(error, "cannot use %s: %s", store->path, cause);
}

bool store_error_may_pass(const GError *error) {
    return g_error_matches(error, LOCK_ERROR, 0) || g_error_matches(error, DISK_ERROR, 0);
}

/*
 * SQLite calls this while another program holds a lock, and tries again if it returns true. Every run waits for the
 * daemon meanwhile, so a lock that stays is waited for once, and not by each statement in turn.
 */
static int wait_for_lock(void *data, int earlier_calls) {
    Store *store = data;
    gint64 now = g_get_monotonic_time();
    if (earlier_calls == 0)
        store->wait_ends = now + LOCK_WAIT;

    if (now < store->no_wait_until || now >= store->wait_ends) {
        store->no_wait_until = now + LOCK_REMEMBERED;
        return false;
    }

    g_usleep(LOCK_POLL_INTERVAL);
    return true;
}

/* Runs several statements, or one that must not be kept: most pragmas act when they are prepared. */
static bool run_script(Store *store, const char *script, GError **error) {
    if (sqlite3_exec(store->db, script, NULL, NULL, NULL) != SQLITE_OK)
        return fail_sqlite(store, error);
    return true;
}

static sqlite3_stmt *prepare(Store *store, const char *sql, GError **error) {
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (statement)
        return statement;

    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_sqlite(store, error);
        return NULL;
    }
    g_hash_table_insert(store->statements, g_strdup(sql), statement);
    return statement;
}

static bool read_rows(Store *store, sqlite3_stmt *statement, RowFunc func, void *data, GError **error) {
    int status = sqlite3_step(statement);
    while (status == SQLITE_ROW) {
        if (func)
            func(statement, data);
        status = sqlite3_step(statement);
    }
    if (status != SQLITE_DONE)
        return fail_sqlite(store, error);

    /* A write has gone through, so the next lock is a new one and worth a wait. */
    if (!sqlite3_stmt_readonly(statement))
        store->no_wait_until = 0;
    return true;
}

bool store_query(Store *store, const char *sql, const Parameter *parameters, RowFunc func, void *data, GError **error) {
    sqlite3_stmt *statement = prepare(store, sql, error);
    if (!statement)
        return false;

    bool succeeded = statement_bind(statement, parameters, error);
    if (succeeded)
        succeeded = read_rows(store, statement, func, data, error);

    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return succeeded;
}

bool store_execute(Store *store, const char *sql, const Parameter *parameters, GError **error) {
    return store_query(store, sql, parameters, NULL, NULL, error);
}

/* A transaction that was left open would swallow later changes that are acknowledged. */
static void roll_back_if_open(Store *store) {
    if (!sqlite3_get_autocommit(store->db))
        store_execute(store, "ROLLBACK", NULL, NULL);
}

static bool run_transaction(Store *store, TransactionFunc func, void *data, GError **error) {
    if (!store_execute(store, "BEGIN IMMEDIATE", NULL, error))
        return false;

    bool succeeded = func(store, data, error);
    if (succeeded)
        succeeded = store_execute(store, "COMMIT", NULL, error);

    roll_back_if_open(store);
    return succeeded;
}

bool store_transact(Store *store, CommitMode mode, TransactionFunc func, void *data, GError **error) {
    if (mode == COMMIT_FAST)
        return run_transaction(store, func, data, error);

    if (store_has_moved(store))
        return fail(error, "%s has been moved or deleted; try again", store->path);

    /* EXTRA is FULL for a write-ahead log. With a rollback journal it also syncs the journal's removal. */
    if (!run_script(store, "PRAGMA synchronous = EXTRA", error))
        return false;
    bool succeeded = run_transaction(store, func, data, error);
    run_script(store, "PRAGMA synchronous = NORMAL", NULL);
    return succeeded;
}

bool store_check_unlocked(Store *store, GError **error) {
    g_autoptr(GError) failure = NULL;
    store_execute(store, "BEGIN IMMEDIATE", NULL, &failure);
    roll_back_if_open(store);
    if (!g_error_matches(failure, LOCK_ERROR, 0))
        return true;

    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool store_check_integrity(Store *store, GError **error) {
    g_autofree char *finding = NULL;
    if (!store_query(store, "PRAGMA integrity_check(1)", NULL, row_read_string, &finding, error))
        return false;
    if (g_strcmp0(finding, "ok") != 0)
        return fail(error, "%s is damaged; " STORE_DAMAGE_ADVICE, store->path);
    return true;
}

/* Each value is hashed as its type's letter, its length, a colon and its bytes, so that no two lists read alike. */
static void digest(sqlite3_context *context, int count, sqlite3_value **values) {
    static const char letters[] = {
        [SQLITE_INTEGER] = 'i', [SQLITE_FLOAT] = 'f', [SQLITE_TEXT] = 's', [SQLITE_BLOB] = 'b', [SQLITE_NULL] = 'n'};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    for (int i = 0; i < count; i++) {
        char letter = letters[sqlite3_value_type(values[i])];
        const guchar *bytes = sqlite3_value_blob(values[i]);
        int length = sqlite3_value_bytes(values[i]);

        char prefix[16];
        int prefix_length = g_snprintf(prefix, sizeof prefix, "%c%d:", letter, length);
        g_checksum_update(checksum, (guchar *)prefix, prefix_length);
        g_checksum_update(checksum, bytes, length);
    }

    sqlite3_result_text(context, g_checksum_get_string(checksum), -1, SQLITE_TRANSIENT);
}

/*
 * A write-ahead log is faster, but keeps its index in shared memory, which two machines cannot share: on a network file
 * system they would damage the database. The mode is stored in the file, so it is set in either case.
 */
static bool choose_journal(Store *store, GError **error) {
    if (filesystem_is_remote(store->path))
        return run_script(store, "PRAGMA journal_mode = DELETE; PRAGMA synchronous = NORMAL", error);
    return run_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL", error);
}

static bool migrate(Store *store, size_t from, GError **error) {
    for (size_t version = from; version < schema_version(); version++) {
        g_autofree char *script = g_strdup_printf("BEGIN IMMEDIATE; %s PRAGMA user_version = %zu; COMMIT",
                                                  schema_migration(version), version + 1);
        if (!run_script(store, script, error))
            return false;
    }
    return true;
}

/* A database that cannot be used is refused before anything is written to it. */
static bool set_up(Store *store, GError **error) {
    if (sqlite3_open(store->path, &store->db) != SQLITE_OK)
        return fail_sqlite(store, error);
    if (sqlite3_db_readonly(store->db, "main"))
        return fail(error, "%s is read-only, so nothing could be revoked or logged; make it writable", store->path);

    sqlite3_busy_handler(store->db, wait_for_lock, store);
    sqlite3_create_function(store->db, "digest", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, digest, NULL, NULL);

    gint64 version = 0;
    if (!store_query(store, "PRAGMA user_version", NULL, row_read_number, &version, error))
        return false;
    if ((guint64)version > schema_version())
        return fail(error, "%s was written by a newer askfirst; upgrade, or move that file away", store->path);

    if (!choose_journal(store, error))
        return false;
    return migrate(store, version, error);
}

/* A restored copy may be open to others, and SQLite gives its other files the mode of this one. */
static void make_private(const char *path) {
    struct stat st;
    if (stat(path, &st) == 0 && (st.st_mode & 077))
        chmod(path, st.st_mode & 0600);
}

static void finalize(gpointer statement) {
    sqlite3_finalize(statement);
}

static Store *open_once(const char *path, GError **error) {
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);

    make_private(path);
    if (!set_up(store, error))
        return NULL;

    return g_steal_pointer(&store);
}

Store *store_open(const char *path, GError **error) {
    g_autoptr(GError) failure = NULL;
    Store *store = open_once(path, &failure);
    if (store) {
        full_disk_prepare(path);
        return store;
    }

    if (full_disk_make_do(path))
        return open_once(path, error);

    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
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
