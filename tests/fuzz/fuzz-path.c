#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/unit.h"
#include "policy/rules/temp_names.h"
#include "tests/fuzz/fuzz.h"

enum { LONGEST_TRAIL = 2 * 40 };

static void make_tree(void) {
    static const char *const links[][2] = {{"up", ".."}, {"in", "a/b"}, {"loop", "loop"}, {"gone", "no/where"}};
    fuzz_put("a/b/file", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_autofree char *link = g_build_filename(places_home(), links[i][0], NULL);
        g_assert_no_errno(symlink(links[i][1], link));
    }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    static bool has_tree;
    if (!has_tree)
        make_tree();
    has_tree = true;

    const char *home = places_home();
    g_autofree char *text = fuzz_text(data, size);
    g_autofree char *absolute = path_expand(text, home, home);
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = path_canonical(absolute, trail);
    assert_canonical(path);
    g_autofree char *again = path_canonical(path, NULL);
    if (trail->len < LONGEST_TRAIL)
        g_assert_cmpstr(again, ==, path);

    g_auto(GStrv) owners = temp_name_owners(path);
    for (char **owner = owners; owner && *owner; owner++) {
        assert_canonical(*owner);
        g_assert_cmpint(strrchr(*owner, '/') - *owner, ==, strrchr(path, '/') - path);
    }

    /* A prompt asks for something that covers the path, and never for home. */
    g_autofree char *project = g_build_filename(home, "a/b", NULL);
    Subject subject = {.home = home, .project = project};
    if (judge_is_too_broad(&subject, shipped_policy(), path))
        return 0;

    g_autofree char *unit = unit_for_path(&subject, shipped_policy(), path, NULL);
    g_assert_true(path_within(path, unit) || (owners && g_strv_contains((const char *const *)owners, unit)));
    g_assert_false(judge_is_too_broad(&subject, shipped_policy(), unit));
    return 0;
}
