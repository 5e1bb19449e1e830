#include "base/path.h"
#include "tests/fuzz/fuzz.h"

static bool has_suspect_name(const Guards *guards, const char *path) {
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    for (char **name = names; *name; name++)
        if (guards_may_match(guards, *name))
            return true;
    return false;
}

/* The quick test, by which the survey skips names, must pass whatever is guarded. */
static void check(const Guards *guards, const char *path, guint8 flags) {
    Rule allow = {.effect = EFFECT_ALLOW, .target = "/project", .deliberate = flags & 1, .is_git_dir = flags & 2};
    Query query = {.subtree = flags & 4, .is_directory = flags & 8};
    const Rule *guard = guards_match(guards, flags & 16 ? KIND_READ : KIND_WRITE, &allow, path, &query);
    if (guard && !allow.is_git_dir && g_ascii_strcasecmp(strrchr(path, '/'), "/HEAD") != 0)
        g_assert_true(has_suspect_name(guards, path));
}

/* The input is a byte of flags, a path, and on a second line a pattern for a guard of the user's own. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (size == 0)
        return 0;
    g_autofree char *text = fuzz_text(data + 1, size - 1);
    char *pattern = text;
    g_autofree char *spelled = g_strconcat("/project/", strsep(&pattern, "\n"), NULL);
    g_autofree char *path = g_canonicalize_filename(spelled, NULL);
    check(fuzz_shipped_guards(), path, data[0]);

    /* fnmatch takes exponential time over many stars, and only the user writes patterns. */
    g_autoptr(Guards) own = guards_new();
    if (pattern && strlen(pattern) < 8 && guards_add(own, data[0] & 16 ? "read" : "write", pattern, "input", NULL))
        guards_match(own, data[0] & 16 ? KIND_READ : KIND_WRITE, &(Rule){.target = "/project"}, path, &(Query){0});
    return 0;
}
