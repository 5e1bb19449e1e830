/* The scan's cache. A damaged one may cost time, and hides nothing in a folder that has changed since. */
#include "base/places.h"
#include "policy/scan/scan_cache.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

static bool matters(const char *folder G_GNUC_UNUSED, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                    const Guards *guards G_GNUC_UNUSED) {
    return true;
}

static void count_secret(const char *path G_GNUC_UNUSED, const char *name, unsigned type G_GNUC_UNUSED, void *count) {
    if (g_str_equal(name, ".env"))
        ++*(guint *)count;
}

/* The input follows the cache's header, and the true stamp of an empty folder in the tree. */
static GString *cache_with(const char *tree, const Guards *guards, const guint8 *data, size_t size) {
    g_autofree char *folder = g_build_filename(tree, "empty", NULL);
    struct stat st;
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    g_assert_no_errno(stat(folder, &st));

    GString *cache = g_string_new("");
    g_string_append_printf(cache, "askfirst scan 3 %08x %s%c", guards_fingerprint(guards), tree, '\0');
    g_string_append_printf(cache, "/empty%c%lx.%lx.%lx%c", '\0', st.st_ino, st.st_ctim.tv_sec, st.st_ctim.tv_nsec,
                           '\0');
    return g_string_append_len(cache, (const char *)data, (gssize)size);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    /* Such a name would have the fuzzer list what lies above the tree. */
    if (memmem(data, size, "..", strlen("..")))
        return 0;

    const Guards *guards = policy_guards(shipped_policy());
    g_autofree char *tree = g_build_filename(places_home(), "tree", NULL);
    fuzz_put("tree/app/.env", "", 0);

    g_autoptr(GString) cache = cache_with(tree, guards, data, size);
    g_autofree char *name = g_strdup_printf(".local/state/askfirst/surveys/%08x", g_str_hash(tree));
    fuzz_put(name, cache->str, cache->len);

    guint count = 0;
    scan_cache_walk(tree, guards, matters, count_secret, &count);
    g_assert_cmpuint(count, >=, 1);
    return 0;
}
