#include "broker/fs/lingering.h"

#include "base/path.h"
#include "broker/kernel/locks.h"

#include <stdint.h>

/* Each is a set of strings, or NULL while it is empty. tables_lock guards them. */
static GHashTable *holders;     /* the folders above a lost name */
static GHashTable *arrivals;    /* where such folders have moved; any folder below one may be a holder */
static GHashTable *store_files; /* "DEVICE INODE" */

static bool contains(GHashTable *set, const char *text) {
    return set && g_hash_table_contains(set, text);
}

static void add(GHashTable **set, const char *text) {
    if (!*set)
        *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(*set, g_strdup(text));
}

void lingering_note_name(const char *path) {
    g_autofree char *folder = g_strdup(path);

    HOLD_LOCK(&tables_lock);
    while (path_go_up(folder) && !contains(holders, folder))
        add(&holders, folder);
}

bool lingering_may_be_in(const char *folder) {
    g_autofree char *above = g_strdup(folder);

    HOLD_LOCK(&tables_lock);
    if (contains(holders, folder) || contains(arrivals, folder))
        return true;

    while (path_go_up(above))
        if (contains(arrivals, above))
            return true;
    return false;
}

void lingering_note_move(const char *from, const char *to) {
    if (!lingering_may_be_in(from))
        return;

    lingering_note_name(to);

    HOLD_LOCK(&tables_lock);
    add(&arrivals, to);
}

static char *key_of(const struct stat *file) {
    return g_strdup_printf("%ju %ju", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);
}

void lingering_note_store_file(const struct stat *file) {
    g_autofree char *key = key_of(file);

    HOLD_LOCK(&tables_lock);
    add(&store_files, key);
}

bool lingering_is_store_file(const struct stat *file) {
    HOLD_LOCK(&tables_lock);
    if (!store_files)
        return false;

    g_autofree char *key = key_of(file);
    return contains(store_files, key);
}
