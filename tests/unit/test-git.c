#include "base/path.h"
#include "policy/rules/git.h"
#include "tests/unit/fixture.h"

/* Every case must come out the same in each of these projects. */
static const char *const projects[] = {
    "/code/app",        "/code/hooks",      "/code/objects",       "/code/modules",         "/code/worktrees",
    "/code/x.git",      "/hooks/app",       "/objects/app",        "/code/x.git/modules/a", "/code/x.git/hooks/app",
    "/modules/a/hooks", "/worktrees/hooks", "/code/a.git/objects", "/code/app.github",
};

typedef bool (*PathTest)(const char *path, const char *own_git_dir);

static void assert_in_every_project(PathTest test, bool expected, const char *const *names) {
    for (size_t i = 0; i < G_N_ELEMENTS(projects); i++) {
        const char *own_git_dir = kept(git_dot_git_of(projects[i]));
        for (const char *const *name = names; *name; name++) {
            const char *path = kept(g_build_filename(projects[i], *name, NULL));
            if (test(path, own_git_dir) != expected)
                g_test_fail_printf("%s should give %d", path, expected);
        }
    }
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void test_config(void) {
    assert_in_every_project(git_is_config, true,
                            NAMES(".git/config", ".git/config.worktree", "new/.git/config", "hooks/.git/config",
                                  "bare.git/config", ".git/modules/hooks/config", ".git/modules/a/hooks/config",
                                  ".git/modules/a/modules/b/config", ".git/worktrees/hooks/config.worktree",
                                  ".git/worktrees/a/modules/b/config"));
    assert_in_every_project(git_is_config, false,
                            NAMES("config", "modules/a/config", ".husky/config", ".git/hooks/config",
                                  ".git/hooks/pre-push.d/config", ".git/refs/heads/config", ".git/modules/config",
                                  ".git/worktrees/config", ".git/myconfig", "bare.git/hooks/config", ".github/config"));

    g_assert_true(git_is_config("/code/store/config", "/code/store"));
    g_assert_false(git_is_config("/code/store/config", NULL));
    g_assert_false(git_is_config("/code/store/hooks/config", "/code/store"));
}

static void test_object(void) {
    assert_in_every_project(
        git_is_object, true,
        NAMES(".git/objects/info/commit-graph", ".git/modules/a/b/objects/info/packs", "bare.git/objects/info/packs",
              "store/objects/0a/0123456789abcdef0123456789abcdef012345", "store/objects/pack/pack-1.idx"));
    assert_in_every_project(git_is_object, false,
                            NAMES("main.c", "objects/main.o", "objects/pack/main.o", "objects/0a/1b", ".git/config",
                                  ".git/modules/objects/config", ".git/worktrees/objects/HEAD"));
}

static void test_dot_git(void) {
    g_assert_cmpstr(git_find_dot_git("/a/x.git/.github/.git/b/.git"), ==, "/.git/b/.git");
    g_assert_cmpstr(git_find_dot_git("/a/.git"), ==, "/.git");
    g_assert_null(git_find_dot_git("/a/x.git/.gitignore"));

    g_assert_true(git_is_dot_git("/a/.git"));
    g_assert_false(git_is_dot_git("/a/x.git"));
    g_assert_false(git_is_dot_git("/a/.git/config"));
}

static void test_link_file(void) {
    g_assert_true(git_is_link_file("/a/.git"));
    g_assert_true(git_is_link_file("/a/.git/worktrees/worktrees/commondir"));
    g_assert_false(git_is_link_file("/worktrees/a/.git/commondir"));
    g_assert_false(git_is_link_file("/a/.git/worktrees/commondir"));
}

static void test_program(void) {
    g_assert_true(git_is_program("/usr/bin/git"));
    g_assert_false(git_is_program("/usr/bin/legit"));
}

static bool is_ref(const char *relative, const void *user_data G_GNUC_UNUSED) {
    return path_within(relative, "refs");
}

static void test_data(void) {
    static const char *const git_dirs[] = {
        "",
        "worktrees/a/",
        "worktrees/hooks/",
        "worktrees/modules/",
        "worktrees/refs/",
        "modules/a/",
        "modules/hooks/",
        "modules/refs/",
        "modules/worktrees/",
        "modules/a/hooks/",
        "modules/a/hooks/b/",
        "modules/a/config/",
        "modules/a/refs/",
        "modules/a/modules/hooks/",
        "modules/a/worktrees/hooks/",
        "worktrees/a/modules/hooks/",
    };
    static const char *const guarded[] = {"config", "CONFIG", "config.worktree", "commondir", "hooks", "Hooks/update"};

    for (size_t i = 0; i < G_N_ELEMENTS(git_dirs); i++) {
        g_assert_true(git_is_data(kept(g_strconcat(git_dirs[i], "refs/stash", NULL)), is_ref, NULL));
        for (size_t j = 0; j < G_N_ELEMENTS(guarded); j++)
            g_assert_false(git_is_data(kept(g_strconcat(git_dirs[i], guarded[j], NULL)), is_ref, NULL));
    }
    g_assert_false(git_is_data("modules/refs", is_ref, NULL));
    g_assert_false(git_is_data("worktrees/refs", is_ref, NULL));
}

void add_tests(void) {
    fixture_add("/git/config", test_config);
    fixture_add("/git/object", test_object);
    fixture_add("/git/dot-git", test_dot_git);
    fixture_add("/git/link-file", test_link_file);
    fixture_add("/git/program", test_program);
    fixture_add("/git/data", test_data);
}
