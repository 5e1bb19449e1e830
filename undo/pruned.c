#include "undo/pruned.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/tree.h"
#include "policy/rules/git.h"

#include <fcntl.h>

enum { MAX_REFS_SIZE = 256 << 20, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

/* The layout is that of version 2 in gitformat-pack(5): a header, 256 counts, and the objects' IDs in order. */
#define INDEX_HEADER "\377tOc\0\0\0\2"
enum {
    INDEX_HEADER_SIZE = 8,
    INDEX_IDS_OFFSET = INDEX_HEADER_SIZE + 256 * 4,
    INDEX_COUNT_OFFSET = INDEX_IDS_OFFSET - 4
};

struct Pruned {
    const Changes *changes;
    GHashTable *saved_objects; /* a set of the earlier paths of the files that the run removed from object stores */
    GPtrArray *saved_indexes;  /* the Changes of the packs' indexes among those */
};

static bool is_pack_index(const char *path) {
    return g_str_has_suffix(path, ".idx");
}

Pruned *pruned_new(const Changes *changes) {
    Pruned *pruned = g_new(Pruned, 1);
    *pruned = (Pruned){changes, g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};

    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = g_ptr_array_index(changes->all, i);
        bool was_removed = change->entry->was && change->entry->was != change->entry->is;
        if (!was_removed || !git_is_object(change->former_path, NULL))
            continue;

        g_hash_table_add(pruned->saved_objects, change->former_path);
        if (is_pack_index(change->former_path))
            g_ptr_array_add(pruned->saved_indexes, change);
    }
    return pruned;
}

void pruned_free(Pruned *pruned) {
    g_hash_table_unref(pruned->saved_objects);
    g_ptr_array_unref(pruned->saved_indexes);
    g_free(pruned);
}

/* What a file names */

/* The git directory in which the path is a file that names objects, or NULL. */
static char *git_dir_of(const char *path) {
    char *git_dir = git_dir_of_ref(path);
    if (git_dir || !git_find_dot_git(path))
        return git_dir;

    const char *name = name_in_parent(path);
    if (git_is_head(name) || g_str_equal(name, git_entry_name(GIT_PACKED_REFS)))
        return g_path_get_dirname(path);
    return NULL;
}

/* Takes `file`, which may be negative. Returns the set of the IDs that its lines start with. */
static GHashTable *read_ids(int file) {
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    AUTO_FD int fd = file;
    g_autoptr(GBytes) bytes = fd < 0 ? NULL : tree_read_file(AT_FDCWD, path_of_fd(fd).text, 0, MAX_REFS_SIZE);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return ids;

    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    char *rest = text;
    while (rest) {
        const char *line = strsep(&rest, "\n");
        size_t digits = strspn(line, "0123456789abcdef");
        if (digits == SHA1_DIGITS || digits == SHA256_DIGITS)
            g_hash_table_add(ids, g_strndup(line, digits));
    }
    return ids;
}

/* Where objects are. Each function takes those that it finds out of a set of IDs. */

static gboolean is_among(gpointer id, gpointer value G_GNUC_UNUSED, gpointer ids) {
    return g_hash_table_contains(ids, id);
}

/* An index that cannot be read may hold any object. */
static gboolean may_be_in_index(gpointer key, gpointer value G_GNUC_UNUSED, gpointer data) {
    int index = GPOINTER_TO_INT(data);
    const char *id = key;

    guint8 wanted[SHA256_DIGITS / 2];
    size_t size = strlen(id) / 2;
    for (size_t i = 0; i < size; i++)
        wanted[i] = g_ascii_xdigit_value(id[2 * i]) << 4 | g_ascii_xdigit_value(id[2 * i + 1]);

    guint32 count;
    if (pread(index, &count, sizeof count, INDEX_COUNT_OFFSET) != sizeof count)
        return true;

    guint64 low = 0;
    guint64 high = GUINT32_FROM_BE(count);
    while (low < high) {
        guint64 middle = (low + high) / 2;
        guint8 found[sizeof wanted];
        if (pread(index, found, size, (off_t)(INDEX_IDS_OFFSET + middle * size)) != (ssize_t)size)
            return true;

        int order = memcmp(wanted, found, size);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

/* Takes `file`, which may be negative. */
static void drop_indexed(GHashTable *ids, int file) {
    AUTO_FD int index = file;
    char header[INDEX_HEADER_SIZE];
    bool is_readable = index >= 0 && pread(index, header, sizeof header, 0) == sizeof header;

    if (is_readable && memcmp(header, INDEX_HEADER, sizeof header) == 0)
        g_hash_table_foreach_remove(ids, may_be_in_index, GINT_TO_POINTER(index));
    else
        g_hash_table_remove_all(ids);
}

typedef struct {
    const Pruned *pruned;
    GHashTable *ids;
    char *objects;        /* the repository's object store */
    char *former_objects; /* where that was at the checkpoint */
} Search;

static bool exists(const Search *search, const char *relative) {
    g_autofree char *path = g_build_filename(search->objects, relative, NULL);
    g_auto(State) state = opener_state(search->pruned->changes->opener, path, NULL);
    if (state_exists(&state))
        return true;

    g_autofree char *former_path = g_build_filename(search->former_objects, relative, NULL);
    return g_hash_table_contains(search->pruned->saved_objects, former_path);
}

static gboolean is_loose(gpointer key, gpointer value G_GNUC_UNUSED, gpointer search) {
    const char *id = key;
    g_autofree char *relative = g_strdup_printf("%.2s/%s", id, id + 2);
    return exists(search, relative);
}

static TreeStep search_pack(const char *relative G_GNUC_UNUSED, const char *name, unsigned type G_GNUC_UNUSED,
                            void *data) {
    const Search *search = data;
    g_autofree char *path = g_build_filename(search->objects, "pack", name, NULL);
    if (is_pack_index(name))
        drop_indexed(search->ids, opener_open_file(search->pruned->changes->opener, path));

    return g_hash_table_size(search->ids) > 0 ? TREE_SKIP : TREE_STOP;
}

static void drop_packed(Search *search) {
    const Pruned *pruned = search->pruned;
    g_autofree char *packs = g_build_filename(search->objects, "pack", NULL);
    int folder = opener_directory(pruned->changes->opener, packs);
    if (folder == -ELOOP || folder == -ENOTDIR)
        g_hash_table_remove_all(search->ids);
    if (folder >= 0)
        tree_walk(folder, ".", false, search_pack, search);

    for (guint i = 0; i < pruned->saved_indexes->len && g_hash_table_size(search->ids) > 0; i++) {
        const Change *index = g_ptr_array_index(pruned->saved_indexes, i);
        if (path_below(index->former_path, search->former_objects))
            drop_indexed(search->ids, changes_open_before(pruned->changes, index->entry->was));
    }
}

/* A linked worktree has no store of its own, and a store may borrow from others. */
static bool has_all_objects_itself(const Search *search) {
    g_auto(State) store = opener_state(search->pruned->changes->opener, search->objects, NULL);
    return S_ISDIR(store.mode) && !exists(search, "info/alternates");
}

bool pruned_is_needed_by(Pruned *pruned, const Change *change) {
    if (!S_ISREG(change_before(change)->mode))
        return false;

    g_autofree char *git_dir = git_dir_of(change->path);
    g_autofree char *former_git_dir = git_dir_of(change->former_path);
    if (!git_dir || !former_git_dir)
        return false;

    /* What the file names now too is no worse off for the undo. */
    g_autoptr(GHashTable) ids = read_ids(changes_open_before(pruned->changes, change->entry->was));
    g_autoptr(GHashTable) present_ids = read_ids(opener_open_file(pruned->changes->opener, change->path));
    g_hash_table_foreach_remove(ids, is_among, present_ids);

    g_autofree char *objects = git_entry_path(git_dir, GIT_OBJECTS);
    g_autofree char *former_objects = git_entry_path(former_git_dir, GIT_OBJECTS);
    Search search = {pruned, ids, objects, former_objects};
    if (g_hash_table_size(ids) == 0 || !has_all_objects_itself(&search))
        return false;

    g_hash_table_foreach_remove(ids, is_loose, &search);
    if (g_hash_table_size(ids) > 0)
        drop_packed(&search);
    return g_hash_table_size(ids) > 0;
}
