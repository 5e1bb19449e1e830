/* The SQLite database. Its statements may call digest(…), which gives the SHA-256 of its arguments in hex. */
#pragma once

#include "daemon/store/statement.h"

#define STORE_DAMAGE_ADVICE "restore it, or move it away to start afresh"

typedef struct Store Store;

/* Opens or creates the database, and brings its schema up to date. One from a newer version is refused. */
Store *store_open(const char *path, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* A store serves one thread. Another opens this path for itself. */
const char *store_path(const Store *store);

/* Whether that path no longer leads to the open database. */
bool store_has_moved(const Store *store);

/* Runs one statement, and calls `func` for each row. `func` must not use the store. */
bool store_query(Store *store, const char *sql, const Parameter *parameters, RowFunc func, void *data, GError **error);

/* Runs one statement that gives no rows. */
bool store_execute(Store *store, const char *sql, const Parameter *parameters, GError **error);

typedef enum {
    COMMIT_FAST,    /* A power cut may lose the change. */
    COMMIT_DURABLE, /* The change is on the disk when the transaction returns, so it may be acknowledged. */
} CommitMode;

typedef bool (*TransactionFunc)(Store *store, void *data, GError **error);

/* Calls `func`, and stores all that it has changed; or nothing, if it or the commit fails. */
bool store_transact(Store *store, CommitMode mode, TransactionFunc func, void *data, GError **error);

/* Fails only if another program keeps the daemon from writing. */
bool store_check_unlocked(Store *store, GError **error);

/* Reads every page, and fails if a table or an index is damaged. That takes seconds for a long log. */
bool store_check_integrity(Store *store, GError **error);

/* Whether a failure came from another program's lock or a full disk, so that the same change may succeed later. */
bool store_error_may_pass(const GError *error);
