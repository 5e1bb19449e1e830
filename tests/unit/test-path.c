#include "base/disk.h"
#include "base/lookups.h"
#include "base/path.h"
#include "tests/unit/fixture.h"

#include <stdlib.h>
#include <sys/stat.h>

static void test_within(void) {
    g_assert_true(path_within("/a/b", "/a"));
    g_assert_true(path_within("/a", "/a"));
    g_assert_true(path_within("/a", "/"));
    g_assert_false(path_within("/ab", "/a"));
    g_assert_false(path_within("/a", "/a/b"));
    g_assert_true(path_below("/a", "/"));
    g_assert_false(path_below("/", "/"));
    g_assert_cmpstr(kept(path_step("/", "/a/b")), ==, "/a");
    g_assert_cmpstr(kept(path_step("/a", "/a/b/c")), ==, "/a/b");
    g_assert_cmpstr(kept(path_step("/a", "/a/b")), ==, "/a/b");
}

static void test_siblings(void) {
    static const char *const suffixes[] = {".lock",       ".tmp",     ".tmp.123", ".tmp123",
                                           ".4f2a-9.tmp", "-journal", "-wal",     "~"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        g_assert_cmpstr(kept(path_sibling_owner(kept(g_strconcat("/h/.app.json", suffixes[i], NULL)))), ==,
                        "/h/.app.json");
    g_assert_cmpstr(kept(path_sibling_owner("/h/.notes.txt.swp")), ==, "/h/notes.txt");

    static const char *const plain[] = {"/",    "/h/app.json",   "/h/.lock",   "/h/.swp",
                                        "/h/~", "/h/a.template", "/h/a.locks", "/h/a.lock/b"};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        g_assert_null(path_sibling_owner(plain[i]));
}

static void test_expand(void) {
    g_assert_cmpstr(kept(path_expand("~", "/h", "/p")), ==, "/h");
    g_assert_cmpstr(kept(path_expand("~/a", "/h", "/p")), ==, "/h/a");
    g_assert_cmpstr(kept(path_expand("~a", "/h", "/p")), ==, "/p/~a");
    g_assert_cmpstr(kept(path_expand("/a", "/h", "/p")), ==, "/a");
}

static void test_join_plainly(void) {
    g_assert_cmpstr(kept(path_join_plainly("/p", "a//./b/")), ==, "/p/a/b");
    g_assert_cmpstr(kept(path_join_plainly("/p", "..a/.../a..")), ==, "/p/..a/.../a..");
    g_assert_cmpstr(kept(path_join_plainly("/p", ".")), ==, "/p");
    g_assert_cmpstr(kept(path_join_plainly("/", "//a")), ==, "/a");
    g_assert_cmpstr(kept(path_join_plainly("/", "/.")), ==, "/");
    g_assert_null(path_join_plainly("/p", "a/../b"));
    g_assert_null(path_join_plainly("/p", ".."));
}

static const char *canonical(const char *name) {
    return kept(path_canonical(at(name), NULL));
}

static void test_canonical_of_missing(void) {
    make_link("~/dangling", "gone/away");
    make_link("~/loop", "loop");
    g_assert_cmpstr(canonical("/../.."), ==, "/");
    g_assert_cmpstr(canonical("~/new//./a/../b/"), ==, at("~/new/b"));
    g_assert_cmpstr(canonical("~/dangling/../x"), ==, at("~/gone/x"));
    g_assert_cmpstr(canonical("~/loop/x"), ==, at("~/loop/x"));
}

static void test_trail(void) {
    make_link("~/first", "second/a");
    make_link("~/second", at("~/real"));
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_assert_cmpstr(kept(path_canonical(at("~/first/b"), trail)), ==, at("~/real/a/b"));
    static const char *const expected[] = {"~/first", "~/first/b", "~/second", "~/second/a/b"};
    g_assert_cmpuint(trail->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(trail->pdata[i], ==, at(expected[i]));
}

static const char *random_relative(void) {
    static const char *const parts[] = {"a", "b", "\xff", "x", "y", ".", "..", "./"};
    GString *path = g_string_new(PICK(parts));
    for (int more = g_test_rand_int_range(0, 4); more > 0; more--)
        g_string_append_printf(path, "/%s", PICK(parts));
    return kept(g_string_free(path, FALSE));
}

static void make_random_tree(void) {
    static const char *const folders[] = {"~", "~/a", "~/b", "~/\xff", "~/a/a", "~/a/b", "~/b/\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        make_link(kept(g_build_filename(folders[i], "x", NULL)), random_relative());
        make_link(kept(g_build_filename(folders[i], "y", NULL)),
                  kept(g_build_filename(at("~"), random_relative(), NULL)));
    }
}

static void test_agrees_with_realpath(void) {
    int through_links = 0;
    for (int tree = 0; tree < 40; tree++) {
        make_random_tree();
        for (int i = 0; i < 100; i++) {
            g_autofree char *path = g_build_filename(at("~"), random_relative(), NULL);
            g_autofree char *expected = realpath(path, NULL);
            if (!expected)
                continue;
            g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
            g_assert_cmpstr(kept(path_canonical(path, trail)), ==, expected);
            through_links += trail->len > 0;
        }
        empty_home();
    }
    g_assert_cmpint(through_links, >, 50);
}

/* Returns whether the lookups took the path for canonical. */
static bool check_lookup(Lookups *lookups, const char *path) {
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *resolved = path_canonical(path, trail);
    mode_t type = 0;
    bool is_canonical = lookups_is_canonical(lookups, path, &type);
    g_assert_cmpint(is_canonical, ==, trail->len == 0);
    if (!is_canonical)
        return false;

    struct stat st;
    g_assert_cmpstr(resolved, ==, path);
    g_assert_cmpuint(type, ==, stat(path, &st) == 0 ? st.st_mode & S_IFMT : 0);
    return true;
}

static void test_lookups_agree_with_single_ones(void) {
    make_random_tree();
    g_autoptr(Lookups) lookups = lookups_new();

    int canonical_ones = 0;
    for (int i = 0; i < 1000; i++) {
        g_autofree char *path = path_join_plainly(at("~"), random_relative());
        if (path && check_lookup(lookups, path))
            canonical_ones++;
    }
    g_assert_cmpint(canonical_ones, >, 50);
}

void add_tests(void) {
    fixture_add("/path/within", test_within);
    fixture_add("/path/siblings", test_siblings);
    fixture_add("/path/expand", test_expand);
    fixture_add("/path/join-plainly", test_join_plainly);
    fixture_add("/path/canonical-of-missing", test_canonical_of_missing);
    fixture_add("/path/trail", test_trail);
    fixture_add("/path/agrees-with-realpath", test_agrees_with_realpath);
    fixture_add("/path/lookups-agree-with-single-ones", test_lookups_agree_with_single_ones);
}
