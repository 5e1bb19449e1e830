#include "base/path.h"
#include "policy/config/danger.h"
#include "policy/config/unit.h"
#include "tests/unit/fixture.h"
#include "tests/unit/shipped.h"

#define assert_unit(path, expected) g_assert_cmpstr(unit_of(path, NULL), ==, at(expected))

static Subject subject_in(const char *project) {
    return (Subject){.home = at("~"), .project = project ? at(project) : NULL};
}

static bool is_too_broad(const char *path) {
    Subject subject = subject_in("~/code/app");
    return judge_is_too_broad(&subject, shipped_policy(), at(path));
}

static const char *unit_of(const char *path, const Rule *rule) {
    Subject subject = subject_in("~/code/app");
    return kept(unit_for_path(&subject, shipped_policy(), at(path), rule));
}

static const char *wider_than(Kind kind, const char *unit, const char *project) {
    Subject subject = subject_in(project);
    return kept(unit_wider_folder(&subject, shipped_policy(), kind, at(unit)));
}

static void test_in_home(void) {
    assert_unit("~/Documents/2024/taxes.txt", "~/Documents");
    assert_unit("~/.config/gh/config.yml", "~/.config/gh");
    assert_unit("~/.local/share/tool/a/b", "~/.local/share/tool");
    assert_unit("~/code/lib/src/a.c", "~/code/lib");
    assert_unit("~/.app.json", "~/.app.json");
    assert_unit("~/.app.json.lock", "~/.app.json");

    make_folder("~/site.bak");
    make_folder("~/work/client/site/.git");
    assert_unit("~/site.bak", "~/site.bak");
    assert_unit("~/work/client/site/src/a.c", "~/work/client/site");
}

static void test_elsewhere(void) {
    assert_unit("/mnt/no-such-disk/photos/a.jpg", "/mnt/no-such-disk/photos");
    assert_unit("/var/log/no-such.log", "/var/log/no-such.log");
    assert_unit("/var/tmp/no-such-job/a/b", "/var/tmp/no-such-job");

    Subject outside_home = {.home = "/home/tess", .project = "/srv/code/app"};
    g_assert_cmpstr(kept(unit_for_path(&outside_home, shipped_policy(), "/srv/code/lib/src/a.c", NULL)), ==,
                    "/srv/code/lib");
}

static void test_too_broad(void) {
    static const char *const paths[] = {"/", "~", "~/.config", "~/.local", "~/.local/share", "~/code"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        g_assert_true(is_too_broad(paths[i]));
    g_assert_false(is_too_broad("~/.config/gh"));
}

static void test_under_a_rule(void) {
    Rule secret = {.effect = EFFECT_ASK, .kind = KIND_READ, .target = (char *)at("~/.ssh")};
    Rule guard = {.effect = EFFECT_ASK, .kind = KIND_WRITE, .target = (char *)at("~/.config/autostart")};
    g_assert_cmpstr(unit_of("~/.ssh/id_ed25519", &secret), ==, at("~/.ssh/id_ed25519"));
    g_assert_cmpstr(unit_of("~/.config/autostart/a.desktop", &guard), ==, guard.target);
}

static void test_covers_and_stays_narrow(void) {
    static const char *const starts[] = {"~", "/", "/var", "/mnt"};
    static const char *const parts[] = {".config", ".local", "share", "code", "lib", "code.lock", ".config.bak", "a~"};
    static const char *const never[] = {"/", "~", "~/.config", "~/.local", "~/.local/share", "~/code"};
    make_folder("~/.git");
    make_folder("~/code/.git");
    for (int round = 0; round < 2000; round++) {
        const char *path = at(PICK(starts));
        for (int left = g_test_rand_int_range(1, 5); left > 0; left--)
            path = kept(g_build_filename(path, PICK(parts), NULL));
        if (is_too_broad(path))
            continue;

        const char *unit = unit_of(path, NULL);
        g_assert_true(path_within(path, unit) || g_strcmp0(kept(path_sibling_owner(path)), unit) == 0);
        for (size_t i = 0; i < G_N_ELEMENTS(never); i++)
            g_assert_cmpstr(unit, !=, at(never[i]));
    }
}

static void test_sibling_of_a_folder(void) {
    make_folder("~/Documents");
    assert_unit("~/Documents.bak", "~/Documents.bak");
}

static void test_search_path(void) {
    make_link("~/bin", "dotfiles/bin");
    const char *search_path = kept(g_strconcat(".::", at("~/bin"), NULL));
    g_assert_true(danger_is_on_search_path(at("~/dotfiles"), search_path));
    g_assert_true(danger_is_on_search_path(at("~/dotfiles/bin/ls"), search_path));
    g_assert_false(danger_is_on_search_path(at("~/dotfiles/binders"), search_path));
    g_assert_false(danger_is_on_search_path("/", NULL));
}

static void test_wider_folder(void) {
    g_assert_cmpstr(wider_than(KIND_READ, "~/src/lib", NULL), ==, at("~/src"));
    g_assert_null(wider_than(KIND_READ, "~/src/lib", "~/src/app"));
    g_assert_null(wider_than(KIND_READ, "~/src", NULL));
    g_assert_null(wider_than(KIND_READ, "~/.config/gh", NULL));
    g_assert_null(wider_than(KIND_READ, "/usr/share/doc", NULL));

    g_autofree char *search_path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", at("~/src/bin"), TRUE);
    g_assert_null(wider_than(KIND_WRITE, "~/src/lib", NULL));
    g_setenv("PATH", search_path, TRUE);
}

void add_tests(void) {
    fixture_add("/unit/wider-folder", test_wider_folder);
    fixture_add("/unit/in-home", test_in_home);
    fixture_add("/unit/elsewhere", test_elsewhere);
    fixture_add("/unit/too-broad", test_too_broad);
    fixture_add("/unit/under-a-rule", test_under_a_rule);
    fixture_add("/unit/covers-and-stays-narrow", test_covers_and_stays_narrow);
    fixture_add("/unit/sibling-of-a-folder", test_sibling_of_a_folder);
    fixture_add("/unit/search-path", test_search_path);
}
