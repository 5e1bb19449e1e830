#include "policy/scan/scan_cache.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/rules/guard.h"
#include "policy/scan/stamps.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FOLDERS = 20000,
    MAX_ENTRIES_READ = 100000, /* What one launch does not get through, the next goes on with. */
    MIN_ENTRIES_TO_CACHE = 500,
    MAX_CACHE_SIZE = 16 << 20,
    SETTLED_SECONDS = 2,
};

/*
 * The cache is strings that end in NUL: a header, then for each folder its path, its stamp, and one string of entries,
 * each a letter for the type, the name, and a slash.
 */
#define FORMAT "askfirst scan 4"
#define CACHE_FOLDER "surveys"
#define FIRST_TYPE_LETTER 'a'

typedef struct {
    const Guards *guards;
    ScanFilter matters;
    ScanFunc visit;
    void *data;

    int top;
    size_t top_length;
    GString *path;    /* of the folder or entry at hand */
    GString *entries; /* of the folder that is being read */

    GHashTable *unchanged; /* folder → its StampedFolder in the old cache */
    GString *new_cache;
    time_t now;

    guint folders;
    guint entries_read;
    bool is_complete;
} Walk;

static const char *next_string(const char *string) {
    return string + strlen(string) + 1;
}

static void append_string(GString *cache, const char *string) {
    g_string_append_len(cache, string, (gssize)strlen(string) + 1);
}

/* The StampedFolders point into `cache`, which may be NULL. There are none if that is of another tree or other guards.
 */
static GArray *read_cache(GBytes *cache, const char *header) {
    GArray *folders = g_array_new(FALSE, FALSE, sizeof(StampedFolder));
    if (!cache || g_bytes_get_size(cache) == 0)
        return folders;

    const char *start = g_bytes_get_data(cache, NULL);
    const char *end = start + g_bytes_get_size(cache);
    if (end[-1] != '\0' || !g_str_equal(start, header))
        return folders;

    const char *folder = next_string(start);
    while (folder < end) {
        const char *stamp = next_string(folder);
        if (stamp == end)
            break;

        const char *entries = next_string(stamp);
        if (entries == end)
            break;

        StampedFolder known = {.folder = folder, .stamp = stamp, .entries = entries};
        g_array_append_val(folders, known);
        folder = next_string(entries);
    }
    return folders;
}

static GHashTable *index_unchanged(const GArray *folders) {
    GHashTable *unchanged = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < folders->len; i++) {
        StampedFolder *known = &g_array_index(folders, StampedFolder, i);
        if (known->is_unchanged)
            g_hash_table_insert(unchanged, (char *)known->folder, known);
    }
    return unchanged;
}

static bool is_over_limit(const Walk *walk) {
    return walk->folders > MAX_FOLDERS || walk->entries_read > MAX_ENTRIES_READ;
}

static TreeStep note_entry(const char *relative G_GNUC_UNUSED, const char *name, unsigned type, void *data) {
    Walk *walk = data;

    if (walk->matters(walk->path->str + walk->top_length, name, type, walk->guards))
        g_string_append_printf(walk->entries, "%c%s/", FIRST_TYPE_LETTER + type, name);

    walk->entries_read++;
    return is_over_limit(walk) ? TREE_STOP : TREE_SKIP;
}

static void add_to_new_cache(Walk *walk, const char *folder, const char *stamp, const char *entries) {
    append_string(walk->new_cache, folder);
    append_string(walk->new_cache, stamp);
    append_string(walk->new_cache, entries);
}

static char *read_folder(Walk *walk, const char *folder) {
    Stamp stamp;
    struct stat st;
    if (!stamp_read(walk->top, folder, &stamp, &st))
        return NULL;

    g_string_truncate(walk->entries, 0);
    if (!tree_walk(walk->top, folder[0] ? folder + 1 : ".", false, note_entry, walk))
        return NULL;

    /* Within one tick of the file system's clock, a folder can change again and keep its ctime. */
    if (st.st_ctim.tv_sec + SETTLED_SECONDS <= walk->now)
        add_to_new_cache(walk, folder, stamp.text, walk->entries->str);
    return g_strdup(walk->entries->str);
}

/* The entries that matter in the folder at hand, in the cache's form; or NULL. */
static char *list_folder(Walk *walk) {
    walk->folders++;
    if (is_over_limit(walk))
        return NULL;

    const char *folder = walk->path->str + walk->top_length;
    const StampedFolder *known = g_hash_table_lookup(walk->unchanged, folder);
    if (!known)
        return read_folder(walk, folder);

    add_to_new_cache(walk, folder, known->stamp, known->entries);
    return g_strdup(known->entries);
}

/* A folder that cannot be read does not end the walk, or closing one would hide all that comes after it. */
static void walk_folder(Walk *walk) {
    g_autofree char *entries = list_folder(walk);
    if (!entries) {
        walk->is_complete = false;
        return;
    }

    size_t folder_length = walk->path->len;
    char *rest = entries;
    while (rest && rest[0] && !is_over_limit(walk)) {
        const char *entry = strsep(&rest, "/");
        if (!entry[0])
            break;

        unsigned type = entry[0] - FIRST_TYPE_LETTER;
        const char *name = entry + 1;
        g_string_truncate(walk->path, folder_length);
        g_string_append_c(walk->path, '/');
        g_string_append(walk->path, name);

        walk->visit(walk->path->str, name, type, walk->data);
        if (type == DT_DIR)
            walk_folder(walk);
    }
}

/* A cache that cannot be written costs the next launch time, and nothing else. */
static void save_cache(const char *file, const GString *cache) {
    g_autofree char *folder = g_path_get_dirname(file);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(file, cache->str, (gssize)cache->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

WalkEnd scan_cache_walk(const char *tree, const Guards *guards, ScanFilter matters, ScanFunc visit, void *data) {
    g_autofree char *state = places_state_dir();
    g_autofree char *file = g_strdup_printf("%s/" CACHE_FOLDER "/%08x", state, g_str_hash(tree));
    g_autofree char *header = g_strdup_printf(FORMAT " %08x %s", guards_fingerprint(guards), tree);

    g_autoptr(GBytes) old_cache = tree_read_file(AT_FDCWD, file, 0, MAX_CACHE_SIZE);
    g_autoptr(GArray) known = read_cache(old_cache, header);
    AUTO_FD int top = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
    stamps_check(top, known);
    g_autoptr(GHashTable) unchanged = index_unchanged(known);

    g_autoptr(GString) new_cache = g_string_new("");
    append_string(new_cache, header);

    g_autoptr(GString) path = g_string_new(tree);
    g_autoptr(GString) entries = g_string_new("");
    Walk walk = {
        .guards = guards,
        .matters = matters,
        .visit = visit,
        .data = data,
        .top = top,
        .top_length = path->len,
        .path = path,
        .entries = entries,
        .unchanged = unchanged,
        .new_cache = new_cache,
        .now = time(NULL),
        .is_complete = true,
    };
    walk_folder(&walk);

    if (walk.entries_read >= MIN_ENTRIES_TO_CACHE)
        save_cache(file, new_cache);

    if (walk.is_complete)
        return WALK_COMPLETE;
    return is_over_limit(&walk) ? WALK_MET_LIMIT : WALK_MET_CLOSED_FOLDER;
}
