#include "policy/scan/scan_cache.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/rules/guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FOLDERS = 20000,
    MAX_ENTRIES_READ = 100000, /* What one launch does not get through, the next goes on with. */
    MIN_ENTRIES_TO_CACHE = 500,
    MAX_CACHE_SIZE = 16 << 20,
    SETTLED_SECONDS = 2,
    STAMP_SIZE = 64,
};

/*
 * The cache is strings that end in NUL: a header, then for each folder its path, its stamp, and one string of entries,
 * each a letter for the type, the name, and a slash.
 */
#define FORMAT "askfirst scan 3"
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

    GHashTable *cached; /* folder → its stamp in the old cache, which its entries follow */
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

/* The table points into `cache`, which may be NULL. It is empty if that is of another tree or other guards. */
static GHashTable *index_cache(GBytes *cache, const char *header) {
    GHashTable *cached = g_hash_table_new(g_str_hash, g_str_equal);
    if (!cache || g_bytes_get_size(cache) == 0)
        return cached;

    const char *start = g_bytes_get_data(cache, NULL);
    const char *end = start + g_bytes_get_size(cache);
    if (end[-1] != '\0' || !g_str_equal(start, header))
        return cached;

    const char *folder = next_string(start);
    while (folder < end) {
        const char *stamp = next_string(folder);
        if (stamp == end)
            break;

        const char *entries = next_string(stamp);
        if (entries == end)
            break;

        g_hash_table_insert(cached, (char *)folder, (char *)stamp);
        folder = next_string(entries);
    }
    return cached;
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

/* The entries that matter in the folder at hand, in the cache's form; or NULL. */
static char *list_folder(Walk *walk) {
    const char *folder = walk->path->str + walk->top_length;
    const char *relative = folder[0] ? folder + 1 : ".";

    walk->folders++;
    if (is_over_limit(walk))
        return NULL;

    struct stat st;
    if (fstatat(walk->top, relative, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return NULL;

    char stamp[STAMP_SIZE];
    snprintf(stamp, sizeof stamp, "%lx.%lx.%lx", st.st_ino, st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
    const char *cached_stamp = g_hash_table_lookup(walk->cached, folder);

    g_string_truncate(walk->entries, 0);
    if (g_strcmp0(cached_stamp, stamp) == 0)
        g_string_append(walk->entries, next_string(cached_stamp));
    else if (!tree_walk(walk->top, relative, false, note_entry, walk))
        return NULL;

    /* Within one tick of the file system's clock, a folder can change again and keep its ctime. */
    if (st.st_ctim.tv_sec + SETTLED_SECONDS <= walk->now) {
        append_string(walk->new_cache, folder);
        append_string(walk->new_cache, stamp);
        append_string(walk->new_cache, walk->entries->str);
    }
    return g_strdup(walk->entries->str);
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
    g_autoptr(GHashTable) cached = index_cache(old_cache, header);
    g_autoptr(GString) new_cache = g_string_new("");
    append_string(new_cache, header);

    AUTO_FD int top = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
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
        .cached = cached,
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
