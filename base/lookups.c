#include "base/lookups.h"

#include "base/path.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

/* Beside the S_IFMT bits, a path can have these two types. One behind a symlink counts as a symlink. */
enum { TYPE_MISSING = 1, TYPE_UNKNOWN = 2 };

struct Lookups {
    GHashTable *types; /* by path */
};

Lookups *lookups_new(void) {
    Lookups *lookups = g_new0(Lookups, 1);
    lookups->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(lookups->types, g_strdup("/"), GUINT_TO_POINTER(S_IFDIR));
    return lookups;
}

void lookups_free(Lookups *lookups) {
    g_hash_table_unref(lookups->types);
    g_free(lookups);
}

static mode_t read_type(const char *path, mode_t type_of_parent) {
    if (type_of_parent == TYPE_MISSING || S_ISLNK(type_of_parent))
        return type_of_parent;
    if (!S_ISDIR(type_of_parent))
        return TYPE_UNKNOWN;

    struct stat st;
    if (lstat(path, &st) < 0)
        return errno == ENOENT ? TYPE_MISSING : TYPE_UNKNOWN;
    return st.st_mode & S_IFMT;
}

static mode_t find_type(Lookups *lookups, const char *path) {
    mode_t type = GPOINTER_TO_UINT(g_hash_table_lookup(lookups->types, path));
    if (type)
        return type;

    g_autofree char *parent = g_strdup(path);
    path_go_up(parent);
    type = read_type(path, find_type(lookups, parent));
    g_hash_table_insert(lookups->types, g_strdup(path), GUINT_TO_POINTER(type));
    return type;
}

bool lookups_is_canonical(Lookups *lookups, const char *path, mode_t *type) {
    if (strlen(path) >= PATH_MAX)
        return false;

    mode_t found = find_type(lookups, path);
    if (found == TYPE_UNKNOWN || S_ISLNK(found))
        return false;

    *type = found == TYPE_MISSING ? 0 : found;
    return true;
}
