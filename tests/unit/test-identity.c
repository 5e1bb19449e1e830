#include "policy/config/identity.h"
#include "policy/scan/git_owner.h"
#include "tests/unit/fixture.h"

#include <sys/stat.h>

static const char *project_of(const char *directory) {
    return kept(project_find(at(directory), at("~")));
}

static void test_project_find(void) {
    make_folder("~/.git"); /* Some people keep their dotfiles this way. */
    make_folder("~/code/app/.git");
    make_file("~/code/app/vendor/lib/.git", "gitdir: elsewhere");
    g_assert_cmpstr(project_of("~/code/app/src/deep"), ==, at("~/code/app"));
    g_assert_cmpstr(project_of("~/code/app/vendor/lib/src"), ==, at("~/code/app/vendor/lib"));
    g_assert_cmpstr(project_of("~/notes/today"), ==, at("~/notes/today"));
    g_assert_null(project_of("~"));
    g_assert_null(project_of("/"));
    g_assert_null(project_of("/var/tmp"));
    g_assert_null(project_find("/home", "/home/tess"));
}

static void test_project_parse(void) {
    make_file("~/app/file", "");
    make_link("~/link", "app");
    make_link("~/app/home", "..");
    g_assert_cmpstr(kept(project_parse("~/link/", NULL)), ==, at("~/app"));

    static const char *const cases[][2] = {{"~", "*cannot be a project*"},
                                           {"/", "*cannot be a project*"},
                                           {"~/app/home", "*cannot be a project*"},
                                           {"~/app/file", "*no such directory"},
                                           {"~/missing", "*no such directory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(project_parse(cases[i][0], &error));
        assert_message(&error, cases[i][1]);
    }
}

static const char *proven_git_dir(const char *project) {
    g_autoptr(GitRepository) repository = git_repository_find(at(project));
    if (!repository || !git_owner_is_proven(repository))
        return NULL;

    return kept(g_strdup(repository->common_dir));
}

static void make_worktree(const char *top, const char *own, const char *common) {
    make_file(kept(g_strconcat(top, "/.git", NULL)), kept(g_strconcat("gitdir: ", at(own), "\n", NULL)));
    make_file(kept(g_strconcat(own, "/gitdir", NULL)), kept(g_strconcat(at(top), "/.git\n", NULL)));
    make_file(kept(g_strconcat(own, "/commondir", NULL)), common);
}

static void test_worktree(void) {
    make_file("~/main/.git/HEAD", "ref: refs/heads/main\n");
    make_worktree("~/linked", "~/main/.git/worktrees/linked", "../..\n");
    g_assert_cmpstr(proven_git_dir("~/linked"), ==, at("~/main/.git"));
    g_assert_null(proven_git_dir("~/main"));

    make_file("~/borrower/.git", "gitdir: ../main/.git/worktrees/linked\n");
    g_assert_null(proven_git_dir("~/borrower"));

    make_link("~/symlinker/.git", "../linked/.git");
    g_assert_null(proven_git_dir("~/symlinker"));

    make_worktree("~/forger", "~/forger/own", at("~/main/.git"));
    g_assert_null(proven_git_dir("~/forger"));

    make_folder("~/fifo");
    g_assert_no_errno(mkfifo(at("~/fifo/.git"), 0600));
    g_assert_null(proven_git_dir("~/fifo"));
}

static void test_name_check(void) {
    g_assert_true(agent_name_check("g++-12.x_y@0a", NULL));
    g_assert_true(agent_name_check(kept(g_strnfill(64, 'a')), NULL));
    const char *const bad[] = {"", "a b", "a/b", "a\n", "é", kept(g_strnfill(65, 'a'))};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(agent_name_check(bad[i], NULL));
}

static const char *name_of(const char *command, const char *argument, const char *program, const char *project) {
    char *const argv[] = {(char *)command, (char *)argument, NULL};
    const char *name = kept(agent_name_default(argv, at(program), project ? at(project) : NULL));
    g_assert_true(agent_name_check(name, NULL));
    return name;
}

static void test_shared_names(void) {
    g_assert_cmpstr(name_of("claude", "--resume", "~/.local/bin/claude", "~/app"), ==, "claude");
    g_assert_cmpstr(name_of("bash", NULL, "/usr/bin/bash", NULL), ==, "bash");
}

static void test_local_names(void) {
    make_link("~/.local/bin/linked", "../../app/tool");
    make_link("~/app/bin", "/usr/bin");
    static const char *const cases[][4] = {
        {"./claude", NULL, "~/app/claude", "claude@"},
        {"/usr/bin/claude", NULL, "/usr/bin/claude", "claude+"},
        {"claude", NULL, "~/app/node_modules/.bin/claude", "claude@"},
        {"claude", NULL, "~/app/bin/claude", "claude@"},
        {"claude", NULL, "/var/tmp/bin/claude", "claude@"},
        {"linked", NULL, "~/.local/bin/linked", "linked@"},
        {"node", "x.js", "/usr/bin/node", "node@"},
        {"python3.11", "x.py", "/usr/bin/python3.11", "python3.11@"},
        {"a b@\xff", NULL, "/usr/bin/odd", "a_b__@"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_true(g_str_has_prefix(name_of(cases[i][0], cases[i][1], cases[i][2], "~/app"), cases[i][3]));
    g_assert_true(g_str_has_prefix(name_of(kept(g_strnfill(255, 'a')), NULL, "/usr/bin/long", "~/app"), "aaaa"));

    const char *here = name_of("node", "x.js", "/usr/bin/node", "~/app");
    g_assert_cmpstr(here, ==, name_of("node", "y.js", "/usr/bin/node", "~/app"));
    g_assert_cmpstr(here, !=, name_of("node", "x.js", "/usr/bin/node", "~/other"));
}

void add_tests(void) {
    fixture_add("/identity/project-find", test_project_find);
    fixture_add("/identity/project-parse", test_project_parse);
    fixture_add("/identity/worktree", test_worktree);
    fixture_add("/identity/name-check", test_name_check);
    fixture_add("/identity/shared-names", test_shared_names);
    fixture_add("/identity/local-names", test_local_names);
}
