#include "undo/path_set.h"

#define FNV_PRIME G_GUINT64_CONSTANT(0x100000001b3)

struct PathSet {
    guint64 seed;
    GHashTable *touched; /* hashes */
    GHashTable *fresh;   /* hashes */
};

PathSet *path_set_new(void) {
    PathSet *set = g_new0(PathSet, 1);
    set->seed = (guint64)g_random_int() << 32 | g_random_int();
    set->touched = g_hash_table_new(NULL, NULL);
    set->fresh = g_hash_table_new(NULL, NULL);
    return set;
}

void path_set_free(PathSet *set) {
    g_hash_table_unref(set->touched);
    g_hash_table_unref(set->fresh);
    g_free(set);
}

/*
 * The path's key in the tables, or NULL if it lies below a fresh path. The hash is made a byte at a time so that, at
 * each slash, it is the key of an ancestor: one pass looks up all of them.
 */
static gpointer key_of(const PathSet *set, const char *path) {
    guint64 hash = set->seed;
    for (const char *next = path; *next; next++) {
        if (*next == '/' && g_hash_table_contains(set->fresh, GSIZE_TO_POINTER(hash)))
            return NULL;

        hash = (hash ^ (guchar)*next) * FNV_PRIME;
        hash ^= hash >> 32;
    }
    return GSIZE_TO_POINTER(hash);
}

bool path_set_add(PathSet *set, const char *path) {
    gpointer key = key_of(set, path);
    if (!key)
        return false;

    return g_hash_table_add(set->touched, key);
}

void path_set_mark_fresh(PathSet *set, const char *path) {
    gpointer key = key_of(set, path);
    if (key)
        g_hash_table_add(set->fresh, key);
}

bool path_set_is_fresh(const PathSet *set, const char *path) {
    gpointer key = key_of(set, path);
    return !key || g_hash_table_contains(set->fresh, key);
}
