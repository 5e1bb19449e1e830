#include "policy/scan/scan_cache.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/rules/guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* What one launch does not get through, the next goes on with. */
enum { MAX_FOLDERS = 20000, MAX_READ = 100000, WORTH_CACHING = 500, MAX_CACHE_SIZE = 16 << 20, SETTLED_SECONDS = 2 };

/*
 * The cache is strings that end in NUL: a header, then for each folder its path, its stamp, and one string of entries,
 * each a letter for the type, the name, and a slash.
 */
#define FORMAT "askfirst skim 2"

typedef struct {
    const Guards *guards;
    SkimFilter matters;
    SkimFunc visit;
    void *data;
    int top;
    size_t top_length;
    GString *path;
    GHashTable *known; /* folder → its stamp, which its entries follow */
    GString *cache;    /* the new one */
    GString *entries;  /* of the folder that is being read */
    guint folders, read;
    time_t now;
} Skim;

static TreeStep note(const char *relative G_GNUC_UNUSED, const char *name, unsigned type, void *data) {
    Skim *skim = data;
    if (skim->matters(skim->path->str + skim->top_length, name, type, skim->guards))
        g_string_append_printf(skim->entries, "%c%s/", 'a' + type, name);
    return ++skim->read > MAX_READ ? TREE_STOP : TREE_SKIP;
}

static char *list_folder(Skim *skim) {
    const char *folder = skim->path->str + skim->top_length, *relative = folder[0] ? folder + 1 : ".";
    struct stat st;
    if (++skim->folders > MAX_FOLDERS || fstatat(skim->top, relative, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return NULL;
    char stamp[64];
    snprintf(stamp, sizeof stamp, "%lx.%lx.%lx", st.st_ino, st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
    const char *known = g_hash_table_lookup(skim->known, folder);
    g_string_truncate(skim->entries, 0);
    if (known && g_str_equal(known, stamp))
        g_string_append(skim->entries, known + strlen(known) + 1);
    else if (!tree_walk(skim->top, relative, false, note, skim))
        return NULL;

    /* Within one tick of the file system's clock, a folder can change again and keep its ctime. */
    const char *parts[] = {folder, stamp, skim->entries->str};
    for (size_t i = 0; st.st_ctim.tv_sec + SETTLED_SECONDS <= skim->now && i < G_N_ELEMENTS(parts); i++)
        g_string_append_len(skim->cache, parts[i], (gssize)strlen(parts[i]) + 1);
    return g_strdup(skim->entries->str);
}

static bool skim_folder(Skim *skim) {
    g_autofree char *entries = list_folder(skim);
    size_t length = skim->path->len;
    bool whole = entries != NULL;
    for (char *rest = entries, *entry; whole && (entry = strsep(&rest, "/")) && entry[0];) {
        g_string_append(g_string_append_c(g_string_truncate(skim->path, length), '/'), entry + 1);
        if (entry[0] - 'a' == DT_DIR)
            whole = skim_folder(skim);
        else
            skim->visit(skim->path->str, entry + 1, entry[0] - 'a', skim->data);
    }
    return whole;
}

static void index_cache(GHashTable *known, GBytes *cache, const char *header) {
    size_t size = 0;
    char *at = cache ? (char *)g_bytes_get_data(cache, &size) : NULL, *end = at + size;
    if (!size || end[-1] || !g_str_equal(at, header))
        return;
    for (char *stamp, *entries; (at += strlen(at) + 1) < end && (stamp = at + strlen(at) + 1) < end &&
                                (entries = stamp + strlen(stamp) + 1) < end;
         at = entries)
        g_hash_table_insert(known, at, stamp);
}

bool scan_cache_walk(const char *tree, const Guards *guards, SkimFilter matters, SkimFunc visit, void *data) {
    g_autofree char *state = places_state_dir();
    g_autofree char *directory = g_build_filename(state, "surveys", NULL);
    g_autofree char *file = g_strdup_printf("%s/%08x", directory, g_str_hash(tree));
    g_autofree char *header = g_strdup_printf(FORMAT " %08x %s", guards_fingerprint(guards), tree);
    g_autoptr(GBytes) old = tree_read_file(AT_FDCWD, file, 0, MAX_CACHE_SIZE);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    index_cache(known, old, header);

    AUTO_FD int top = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GString) path = g_string_new(tree), cache = g_string_new_len(header, (gssize)strlen(header) + 1),
                       entries = g_string_new("");
    Skim skim = {guards, matters, visit, data, top, path->len, path, known, cache, entries, 0, 0, time(NULL)};
    bool whole = skim_folder(&skim);
    if (skim.read >= WORTH_CACHING && g_mkdir_with_parents(directory, 0700) == 0)
        g_file_set_contents_full(file, cache->str, (gssize)cache->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
    return whole;
}
