/* The SQLite database. Queries take their values as GVariants and give rows in the D-Bus interface's form. */
#pragma once

#include "base/base.h"

typedef struct Store Store;

/* Opens or creates the database, and brings its schema up to date. One from a newer version is refused. */
Store *store_open(const char *path, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* A store serves one thread. Another opens this path for itself. */
const char *store_path(const Store *store);

/* Whether that path no longer leads to the open database. */
bool store_has_moved(const Store *store);

/*
 * Runs one statement. Its :named parameters come from the a{sv} `values` (NULL, or consumed if floating); a missing
 * one is NULL. Returns the rows as aa{sv}: blobs as ay, text as s, integers as x, and NULLs left out.
 * The SQL function digest(…) gives the SHA-256 of its arguments in hex.
 */
GVariant *store_query(Store *store, const char *sql, GVariant *values, GError **error);

/* The same, as an array of `type`, whose tuples have s, ay and x for the columns. Many rows are much cheaper so. */
GVariant *store_query_tuples(Store *store, const char *type, const char *sql, GVariant *values, GError **error);

/* As store_query(), but the change is on the disk when it returns, and survives a power cut. */
GVariant *store_commit(Store *store, const char *sql, GVariant *values, GError **error);

/* The same, for a change that nobody waits for: a failure is reported to the system log. */
void store_note(Store *store, const char *sql, GVariant *values);
