#include "undo/packed_refs.h"

#include "base/disk.h"
#include "base/tree.h"
#include "policy/rules/git.h"

#include <fcntl.h>
#include <string.h>

enum { MAX_FILE_SIZE = 256 << 20 };

struct PackedRefs {
    Opener *opener;
    GHashTable *git_dirs; /* a set of those that have been read */
    GHashTable *paths;    /* a set of the paths that their packed refs would have as files */
};

PackedRefs *packed_refs_new(Opener *opener) {
    PackedRefs *refs = g_new(PackedRefs, 1);
    refs->opener = opener;
    refs->git_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    refs->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return refs;
}

void packed_refs_free(PackedRefs *refs) {
    g_hash_table_unref(refs->git_dirs);
    g_hash_table_unref(refs->paths);
    g_free(refs);
}

/* A ref's line is "ID NAME". */
static void read_refs(const PackedRefs *refs, const char *git_dir) {
    g_autofree char *path = git_entry_path(git_dir, GIT_PACKED_REFS);
    AUTO_FD int file = opener_open_file(refs->opener, path);
    if (file < 0)
        return;

    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path_of_fd(file).text, 0, MAX_FILE_SIZE);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return;

    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    char *rest = text;
    while (rest) {
        const char *space = strchr(strsep(&rest, "\n"), ' ');
        if (space)
            g_hash_table_add(refs->paths, g_strconcat(git_dir, "/", space + 1, NULL));
    }
}

bool packed_refs_contain(PackedRefs *refs, const char *path) {
    g_autofree char *git_dir = git_dir_of_ref(path);
    if (!git_dir)
        return false;

    if (g_hash_table_add(refs->git_dirs, g_strdup(git_dir)))
        read_refs(refs, git_dir);
    return g_hash_table_contains(refs->paths, path);
}
