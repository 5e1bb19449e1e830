#include "policy/rules/guard.h"
#include "policy/scan/gitconfig.h"
#include "tests/unit/fixture.h"

#include <string.h>

/* The settings, with a "!" in front if the file is not plain. */
static const char *parse(const char *text) {
    bool is_plain;
    g_autoptr(GArray) settings = gitconfig_parse(text, strlen(text), &is_plain);
    GString *found = g_string_new(is_plain ? "" : "!");
    for (guint i = 0; i < settings->len; i++) {
        const GitSetting *setting = &g_array_index(settings, GitSetting, i);
        g_string_append_printf(found, "%s=<%s>", setting->key, setting->value);
    }
    return kept(g_string_free(found, FALSE));
}

static bool is_inert_in(const char *directory, const char *before, const char *after) {
    g_autoptr(Guards) guards = guards_new();
    g_assert_true(guards_add(guards, "git-key", "user.name", "f:1", NULL));
    g_assert_true(guards_add(guards, "git-key", "remote.*.url", "f:2", NULL));
    g_autoptr(GBytes) old = g_bytes_new(before, strlen(before));
    g_autoptr(GBytes) new = g_bytes_new(after, strlen(after));
    return gitconfig_change_is_inert(guards, at(directory), old, new);
}

static bool is_inert(const char *before, const char *after) {
    return is_inert_in("~/app/.git", before, after);
}

static void test_plain_forms(void) {
    static const char *const cases[][2] = {
        {"", ""},
        {"# a\n[Core] ; b\r\n\tBare = false  # c\r\n\tflag", "core.bare=<false>core.flag=<true>"},
        {"[remote \"Up.x\"]\nurl=a\nurl = \"b ; c\"\n", "remote.Up.x.url=<a>remote.Up.x.url=<b ; c>"},
        {"[a]\nb = \"c\\\"#d\"\ne =\n", "a.b=<c\\\"#d>a.e=<>"},
        {"[a]\n# b \\\nc = d\n", "a.c=<d>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(parse(cases[i][0]), ==, cases[i][1]);
}

static void test_forms_that_git_may_read_otherwise(void) {
    static const char *const texts[] = {
        "[user] name = a\n",  "[user][core]\n",     "[user.x]\nname = a\n",    "[user]\nname = a\\\n[user]\n",
        "name = a\n",         "[user]\nname = \"a", "[user]\nname = a\rb\n",   "[remote \"a\\\"]\nurl = b\n",
        "\xef\xbb\xbf[user]", "[user]\nname a\n",   "[remote  \"a\"]\nurl=b\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_assert_true(parse(texts[i])[0] == '!');
        g_assert_false(is_inert("", texts[i]));
        g_assert_false(is_inert(texts[i], ""));
    }
    bool is_plain;
    g_array_unref(gitconfig_parse("[a]\n\0[b]\n", 9, &is_plain));
    g_assert_false(is_plain);
}

static void test_changes(void) {
    const char *before = "[core]\npager = less\npager = more\n";
    g_assert_true(is_inert(before, "[user]\nname = a\n[CORE]\n# x\npager=less\npager = \"more\"\n"));
    g_assert_false(is_inert(before, "[core]\npager = less\npager = evil\n"));
    g_assert_false(is_inert(before, "[core]\npager = more\npager = less\n"));
    g_assert_false(is_inert(before, "[core]\npager = less\n"));
    g_assert_false(is_inert(before, "[alias]\npager = less\npager = more\n"));
    g_assert_false(is_inert("", "[user \"x\"]\nname = a\n"));
}

static bool url_is_inert(const char *url) {
    return is_inert("", kept(g_strdup_printf("[remote \"a\"]\nurl = %s\n", url)));
}

static void test_addresses(void) {
    g_assert_true(url_is_inert("git@example.org:a/b.git"));
    g_assert_true(url_is_inert("ssh://[2001:db8::1]/a"));
    g_assert_false(url_is_inert("ext::sh -c [evil]"));
    g_assert_false(url_is_inert("ext:\"\":evil"));
    g_assert_false(url_is_inert("\"-oProxyCommand=evil\""));
}

static bool worktree_is_inert(const char *directory, const char *worktree) {
    return is_inert_in(directory, "", kept(g_strdup_printf("[core]\nworktree = %s\n", worktree)));
}

static void test_worktree_of_a_submodule(void) {
    g_assert_true(worktree_is_inert("~/app/.git/modules/lib", "../../../lib"));
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", "../../../../lib"));
    g_assert_false(worktree_is_inert("~/app/.git/modules/hooks", "../../hooks"));
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", at("~/app/lib")));
    g_assert_false(worktree_is_inert("~/app/.git", ".."));
    make_link("~/app/lib", "../elsewhere/lib");
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", "../../../lib"));
}

/* Whatever passes as inert, git itself must find nothing else in. */
static void test_git_agrees(void) {
    static const char *const pieces[] = {"[user]",   "[core]", "\n",   "\n",        "name = a",
                                         "\\",       "\"",     "#",    ";",         " ",
                                         "pager = ", "\r",     "\r\n", "\nname = ", "\n[core]\npager = b\n"};
    for (int compared = 0; compared < 150;) {
        g_autoptr(GString) text = g_string_new("[user]\nname = ");
        for (int left = g_test_rand_int_range(3, 9); left > 0; left--)
            g_string_append(text, PICK(pieces));
        if (!strstr(text->str, "pager") || !is_inert("", text->str))
            continue;
        make_file("~/config", text->str);
        char *argv[] = {"git", "config", "--list", "--name-only", "--file", (char *)at("~/config"), NULL};
        g_autofree char *keys = NULL;
        g_assert_true(g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                                   &keys, NULL, NULL, NULL));
        g_assert_true(g_regex_match_simple("^(user\\.name\n)*$", keys, 0, 0));
        empty_home();
        compared++;
    }
}

void add_tests(void) {
    fixture_add("/gitconfig/plain-forms", test_plain_forms);
    fixture_add("/gitconfig/forms-that-git-may-read-otherwise", test_forms_that_git_may_read_otherwise);
    fixture_add("/gitconfig/changes", test_changes);
    fixture_add("/gitconfig/addresses", test_addresses);
    fixture_add("/gitconfig/worktree-of-a-submodule", test_worktree_of_a_submodule);
    fixture_add("/gitconfig/git-agrees", test_git_agrees);
}
