#include "base/path.h"
#include "tests/fuzz/fuzz.h"

enum { FLAG_DELIBERATE = 1, FLAG_GIT_DIR = 2, FLAG_SUBTREE = 4, FLAG_DIRECTORY = 8, FLAG_READ = 16 };
enum { MAX_PATTERN_LENGTH = 7 };

static bool has_suspect_name(const Guards *guards, const char *path) {
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    for (char **name = names; *name; name++)
        if (guards_may_match(guards, *name))
            return true;
    return false;
}

/* The quick test, by which the scan skips names, must pass whatever is guarded. */
static void check(const Guards *guards, const char *path, guint8 flags) {
    Rule allow = {.effect = EFFECT_ALLOW,
                  .target = "/project",
                  .deliberate = flags & FLAG_DELIBERATE,
                  .is_git_dir = flags & FLAG_GIT_DIR};
    Query query = {.subtree = flags & FLAG_SUBTREE, .is_directory = flags & FLAG_DIRECTORY};
    const Rule *guard = guards_match(guards, flags & FLAG_READ ? KIND_READ : KIND_WRITE, &allow, path, &query);
    if (guard && !allow.is_git_dir && g_ascii_strcasecmp(strrchr(path, '/'), "/HEAD") != 0)
        g_assert_true(has_suspect_name(guards, path));
}

/* The input is a byte of flags, a path, and on a second line a pattern for a guard of the user's own. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (size == 0)
        return 0;

    guint8 flags = data[0];
    g_autofree char *text = fuzz_text(data + 1, size - 1);
    char *pattern = text;
    const char *relative = strsep(&pattern, "\n");
    g_autofree char *spelled = g_strconcat("/project/", relative, NULL);
    g_autofree char *path = g_canonicalize_filename(spelled, NULL);
    check(policy_guards(shipped_policy()), path, flags);

    /* fnmatch takes exponential time over many stars, and only the user writes patterns. */
    if (!pattern || strlen(pattern) > MAX_PATTERN_LENGTH)
        return 0;

    g_autoptr(Guards) own = guards_new();
    if (guards_add(own, flags & FLAG_READ ? "read" : "write", pattern, "input", NULL))
        guards_match(own, flags & FLAG_READ ? KIND_READ : KIND_WRITE, &(Rule){.target = "/project"}, path, &(Query){0});
    return 0;
}
