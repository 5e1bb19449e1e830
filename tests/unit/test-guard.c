#include "policy/rules/guard.h"
#include "tests/unit/fixture.h"

#define TOP "/code/app"

static const Rule project = {.effect = EFFECT_ALLOW, .kind = KIND_WRITE, .target = TOP};

static Guards *some_guards(void) {
    static const char *const lines[][2] = {
        {"read", ".env"},     {"read", ".env.*"},      {"except", ".env.example"},       {"write", ".envrc"},
        {"write", ".husky/"}, {"write", ".ide/tasks"}, {"dependencies", "node_modules"}, {"git", ".git"},
        {"git-data", "refs"}, {"git-data", "HEAD"},    {"git-data", "hooks/*.sample"},   {"git-key", "Branch.*.Remote"},
    };
    Guards *guards = guards_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        g_assert_true(guards_add(guards, lines[i][0], lines[i][1], "f:1", NULL));
    return guards;
}

/* Each case is a path below the allow's target, and the pattern that guards it or NULL. */
static void assert_cases(Kind kind, const Rule *allow, Query query, const char *const (*cases)[2]) {
    g_autoptr(Guards) guards = some_guards();
    for (; (*cases)[0]; cases++) {
        const char *path = kept(g_build_filename(allow->target, (*cases)[0], NULL));
        const Rule *guard = guards_match(guards, kind, allow, path, &query);
        if (g_strcmp0(guard ? guard->target : NULL, (*cases)[1]) != 0)
            g_test_fail_printf("%s is under %s", path, guard ? guard->target : "no guard");
    }
}

#define CASES(...) ((const char *const[][2]){__VA_ARGS__, {NULL, NULL}})

static void test_secrets(void) {
    assert_cases(KIND_READ, &project, (Query){0},
                 CASES({".env", ".env"}, {"a/b/.env.local", ".env.*"}, {".env.example", NULL},
                       {".env.example.bak", ".env.*"}, {".environment", NULL}, {"a.env", NULL},
                       {".env/bin/python", NULL}, {"node_modules/a/.env", NULL}, {".envrc", NULL}));
    assert_cases(KIND_READ, &project, (Query){.is_directory = true}, CASES({".env", NULL}));
}

static void test_copies_of_secrets(void) {
    static const char *const copies[] = {
        "%s~",       "#%s#",    ".%s.swp", "%s.swo",       "%s copy",    "%s copy 2",      "%s (1)",
        "%s - Copy", "%s.bak",  "%s_old",  "%s.orig",      "Copy of %s", "._%s",           "%s.2025-01-31",
        "%s.~1~",    "%s.bak~", "%s.save", ".%s.kate-swp", ".%s.un~",    "%s___jb_tmp___", "%s.BAK",
    };
    static const char *const secrets[][2] = {{".env", ".env"}, {"*.pem", "a.pem"}, {"id_?", "id_a"}, {"k", "k"}};

    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        g_autoptr(Guards) guards = guards_new();
        g_assert_true(guards_add(guards, "read", secrets[i][0], "f:1", NULL));

        for (size_t j = 0; j < G_N_ELEMENTS(copies); j++) {
            g_autoptr(GString) name = g_string_new(copies[j]);
            g_string_replace(name, "%s", secrets[i][1], 1);
            const char *path = kept(g_build_filename(TOP, name->str, NULL));
            if (!guards_match(guards, KIND_READ, &project, path, &(Query){0}) || !guards_may_match(guards, name->str))
                g_test_fail_printf("%s is not guarded", path);
        }

        const char *source = kept(g_strconcat(TOP "/", secrets[i][1], ".c", NULL));
        g_assert_null(guards_match(guards, KIND_READ, &project, source, &(Query){0}));
    }
}

static void test_code(void) {
    assert_cases(KIND_WRITE, &project, (Query){0},
                 CASES({".envrc", ".envrc"}, {"a/b/.envrc", ".envrc"}, {".envrc2", NULL}, {".husky/_/x", ".husky"},
                       {"a/.ide/tasks", ".ide/tasks"}, {".ide/colours", NULL}, {".ide/a/tasks", NULL}, {".ide", NULL},
                       {"node_modules/a/.envrc", NULL}, {".husky/node_modules/a", ".husky"}));
    assert_cases(KIND_WRITE, &project, (Query){.subtree = true}, CASES({".ide", ".ide/tasks"}, {".id", NULL}));
}

static void test_git(void) {
    assert_cases(KIND_WRITE, &project, (Query){0},
                 CASES({".git", ".git"}, {".git/config", ".git"}, {".git/unknown", ".git"}, {".git/HEAD", NULL},
                       {".git/refs/heads/config", NULL}, {".git/hooks/pre-push", ".git"},
                       {".git/hooks/pre-push.sample", NULL}, {".git/worktrees/a/HEAD", NULL},
                       {".git/worktrees/refs/commondir", ".git"}, {".git/modules/a/b/refs/tags/v1", NULL},
                       {".git/modules/a/refs/hooks/pre-push", ".git"}, {".git/modules/a/refs/b/commondir", ".git"},
                       {"node_modules/a/.git/config", ".git"}, {"bare.git/hooks/update", ".git"},
                       {"bare.git/HEAD", NULL}, {".gitignore", NULL}, {"hooks/pre-push", NULL}));
    assert_cases(KIND_WRITE, &(Rule){.target = "/code/store", .is_git_dir = true}, (Query){0},
                 CASES({"config", ".git"}, {"hooks/pre-push", ".git"}, {"refs/heads/main", NULL}));
}

static bool write_is_guarded(const Guards *guards, const Rule *allow, const char *path, bool subtree) {
    return guards_match(guards, KIND_WRITE, allow, path, &(Query){.subtree = subtree}) != NULL;
}

static void test_known_git_dirs(void) {
    g_autoptr(Guards) guards = some_guards();
    g_assert_false(write_is_guarded(guards, &project, TOP "/a/store/config", false));
    g_assert_false(write_is_guarded(guards, &project, TOP "/.git/modules/lib/hooks/HEAD", false));

    guards_add_git_dir(guards, TOP "/a/store");
    guards_add_git_dir(guards, TOP "/.git/modules/lib");
    g_assert_true(write_is_guarded(guards, &project, TOP "/a/store/config", false));
    g_assert_true(write_is_guarded(guards, &project, TOP "/.git/modules/lib/hooks/HEAD", false));
    g_assert_true(write_is_guarded(guards, &project, TOP "/a", true));
    g_assert_true(guards_may_match(guards, "store"));
    g_assert_false(write_is_guarded(guards, &project, TOP "/a/store/HEAD", false));
    g_assert_false(write_is_guarded(guards, &project, TOP "/a/store2/config", false));
    g_assert_false(write_is_guarded(guards, &(Rule){.target = TOP "/a/store/main"}, TOP "/a/store/main/x", false));
}

static void test_known_worktrees(void) {
    g_autoptr(Guards) guards = some_guards();
    guards_add_worktree(guards, TOP "/x.git");
    g_assert_false(write_is_guarded(guards, &project, TOP "/x.git/hooks/use.js", false));
    g_assert_true(write_is_guarded(guards, &project, TOP "/x.git/HEAD", false));
    g_assert_true(write_is_guarded(guards, &project, TOP "/x.git/.git/config", false));
    g_assert_true(write_is_guarded(guards, &project, TOP "/y.git/hooks/use.js", false));
}

static void test_where_the_tree_lies(void) {
    assert_cases(KIND_WRITE, &(Rule){.target = "/a/.husky/app"}, (Query){0}, CASES({"x", NULL}));
    assert_cases(KIND_WRITE, &(Rule){.target = "/a/.ide", .deliberate = true}, (Query){0},
                 CASES({"tasks", ".ide/tasks"}));
    assert_cases(KIND_READ, &(Rule){.target = "/a/node_modules/app"}, (Query){0}, CASES({".env", ".env"}));
}

/* A walk skips what fails the quick test, so that must never pass over a guard. */
static void test_quick_test_misses_nothing(void) {
    static const char *const names[] = {".env",  ".env.x", ".envrc", ".ide", "tasks", ".git",        "x.git",
                                        "hooks", "config", "refs",   "a",    "b",     "node_modules"};
    g_autoptr(Guards) guards = some_guards();
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) path = g_string_new(TOP);
        bool may_match = false;
        for (int left = g_test_rand_int_range(1, 5); left > 0; left--) {
            const char *name = PICK(names);
            g_string_append_printf(path, "/%s", name);
            may_match = may_match || guards_may_match(guards, name);
        }
        for (Kind kind = KIND_READ; kind <= KIND_WRITE; kind++)
            g_assert_true(may_match || !guards_match(guards, kind, &project, path->str, &(Query){.subtree = true}));
    }
    g_assert_false(guards_may_match(guards, "main.c"));
}

static void test_lists(void) {
    g_autoptr(Guards) guards = some_guards();
    g_assert_true(guards_is_dependency_dir(guards, "node_modules"));
    g_assert_false(guards_is_dependency_dir(guards, "node_modules2"));
    g_assert_true(guards_is_inert_key(guards, "branch.a/b.c.remote"));
    g_assert_false(guards_is_inert_key(guards, "branch.a.remote.x"));
}

static void test_bad_lines(void) {
    static const char *const cases[][3] = {
        {"raed", "a", "unknown key 'raed'; use read*"}, {"read", "a/b", "a guard is a name*"},
        {"write", "/etc", "a guard is a name*"},        {"write", "~/a", "a guard is a name*"},
        {"write", "./a", "a guard is a name*"},         {"write", "/", "a guard is a name*"},
    };
    g_autoptr(Guards) guards = guards_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_false(guards_add(guards, cases[i][0], cases[i][1], "f:1", &error));
        assert_message(&error, cases[i][2]);
    }
}

void add_tests(void) {
    fixture_add("/guard/secrets", test_secrets);
    fixture_add("/guard/copies-of-secrets", test_copies_of_secrets);
    fixture_add("/guard/code", test_code);
    fixture_add("/guard/git", test_git);
    fixture_add("/guard/known-git-dirs", test_known_git_dirs);
    fixture_add("/guard/known-worktrees", test_known_worktrees);
    fixture_add("/guard/where-the-tree-lies", test_where_the_tree_lies);
    fixture_add("/guard/quick-test-misses-nothing", test_quick_test_misses_nothing);
    fixture_add("/guard/lists", test_lists);
    fixture_add("/guard/bad-lines", test_bad_lines);
}
