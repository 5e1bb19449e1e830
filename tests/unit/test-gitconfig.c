#include "policy/rules/guard.h"
#include "policy/scan/git_scan.h"
#include "policy/scan/gitconfig.h"
#include "policy/scan/gitconfig_parser.h"
#include "tests/unit/fixture.h"

#include <string.h>

static GitConfig *parse_bytes(const char *text, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new(text, size);
    return gitconfig_parse(bytes);
}

/* The settings, with a "!" in front if the file is not plain. */
static const char *parse(const char *text) {
    g_autoptr(GitConfig) config = parse_bytes(text, strlen(text));
    GString *found = g_string_new(config->is_plain ? "" : "!");

    for (guint i = 0; i < config->settings->len; i++) {
        const GitSetting *setting = config->settings->pdata[i];
        g_string_append_printf(found, "%s=<%s>", setting->key, setting->value ? setting->value : "true");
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
        {"[a]\nb = \"c\\\"#d\"\ne =\n", "a.b=<c\"#d>a.e=<>"},
        {"[a]\n# b \\\nc = d\n", "a.c=<d>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(parse(cases[i][0]), ==, cases[i][1]);
}

static void test_unusual_forms_are_not_inert(void) {
    static const char *const texts[] = {
        "[user] name = a\n",  "[user][core]\n",     "[user.x]\nname = a\n",    "[user]\nname = a\\\n[user]\n",
        "name = a\n",         "[user]\nname = \"a", "[user]\nname = a\rb\n",   "[remote \"a\\\"]\nurl = b\n",
        "\xef\xbb\xbf[user]", "[user]\nname a\n",   "[remote  \"a\"]\nurl=b\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_assert_true(parse(texts[i])[0] == '!');
        g_assert_false(is_inert("", texts[i]));
        g_assert_false(is_inert(texts[i], ""));
    }
}

static void test_errors(void) {
    g_autoptr(GitConfig) with_nul = parse_bytes("[a]\n\0[b]\n", 9);
    g_assert_cmpuint(with_nul->bad_line, ==, 2);
    g_assert_false(with_nul->is_plain);

    const char *text = "[a]\nb = c\\\nd\ne f\ng = h\n";
    g_autoptr(GitConfig) broken = parse_bytes(text, strlen(text));
    g_assert_cmpuint(broken->bad_line, ==, 4);
    g_assert_cmpstr(parse(text), ==, "!a.b=<cd>");
}

static void test_changes(void) {
    const char *before = "[core]\npager = less\npager = more\n";
    g_assert_true(is_inert(before, "[user]\nname = a\n[CORE]\n# x\npager=less\npager = \"more\"\n"));
    g_assert_false(is_inert(before, "[core]\npager = less\npager = evil\n"));
    g_assert_false(is_inert(before, "[core]\npager = more\npager = less\n"));
    g_assert_false(is_inert(before, "[core]\npager = less\n"));
    g_assert_false(is_inert(before, "[alias]\npager = less\npager = more\n"));
    g_assert_false(is_inert("[a]\nb = c\\na.d\\ne\n", "[a]\nb = c\nd = e\n"));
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

static void link_to_git_dir(const char *worktree, const char *git_dir) {
    make_file(kept(g_strconcat(worktree, "/.git", NULL)), kept(g_strconcat("gitdir: ", at(git_dir), NULL)));
}

static void test_worktree_of_a_submodule(void) {
    make_file("~/app/.git/HEAD", "");
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", "../../../lib"));
    link_to_git_dir("~/app/lib", "~/app/.git/modules/lib");
    g_assert_true(worktree_is_inert("~/app/.git/modules/lib", "../../../lib"));

    link_to_git_dir("~/lib", "~/app/.git/modules/lib");
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", "../../../../lib"));
    link_to_git_dir("~/app/.git/hooks", "~/app/.git/modules/hooks");
    g_assert_false(worktree_is_inert("~/app/.git/modules/hooks", "../../hooks"));
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", at("~/app/lib")));
    g_assert_false(worktree_is_inert("~/app/.git", ".."));

    make_link("~/app/vendor/lib", "../../lib");
    g_assert_false(worktree_is_inert("~/app/.git/modules/lib", "../../../vendor/lib"));

    g_assert_true(is_inert_in("~/app/.git/modules/lib", "[core]\nworktree = ../../../lib\n", ""));
    g_assert_false(is_inert_in("~/app/.git", "[core]\nworktree = ../lib\n", ""));
}

/* Before 2.45, git turned other blanks inside a value into spaces. */
static const char *with_spaces(const char *text) {
    return kept(g_strdelimit(g_strdup(text), "\t\r", ' '));
}

/* Returns whether the text is valid. */
static bool assert_read_as_git_does(const char *text) {
    make_file("~/config", text);
    char *argv[] = {"git", "config", "--list", "--file", (char *)at("~/config"), NULL};
    g_autofree char *listed = NULL;
    int status;
    g_assert_true(g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listed,
                               NULL, &status, NULL));
    empty_home();

    g_autoptr(GitConfig) config = parse_bytes(text, strlen(text));
    g_autoptr(GString) found = g_string_new("");
    for (guint i = 0; i < config->settings->len; i++) {
        const GitSetting *setting = config->settings->pdata[i];
        g_string_append(found, setting->key);
        if (setting->value)
            g_string_append_printf(found, "=%s", setting->value);
        g_string_append_c(found, '\n');
    }

    bool is_valid = config->bad_line == 0;
    if (is_valid != (status == 0) || (is_valid && !g_str_equal(with_spaces(found->str), with_spaces(listed))))
        g_test_fail_printf("git reads \"%s\" otherwise", kept(g_strescape(text, NULL)));
    return is_valid;
}

static void test_git_agrees(void) {
    static const char *const starts[] = {"[core]\n", "[Core] ", "\xef\xbb\xbf[a]", "[a.B]\n", "[a \"B\\\"\"]\n", ""};
    static const char *const pieces[] = {
        "\n",   "\n",         "\r\n", "\r",   " ",    "\t",  "Key = ",  "\nk-2=", "\nk = v", "v", "1",
        "\\\n", "\\\r\n",     "\\n",  "\\\"", "\\\\", "\\b", "\\",      "\"",     "\"\"",    "#", ";",
        "[s]",  "[s  \"T\"]", "\n[",  "]",    "=",    ".",   "\" a#\"", "\f",     "\xef",
    };

    int valid = 0;
    for (int round = 0; round < 600; round++) {
        g_autoptr(GString) text = g_string_new(PICK(starts));
        if (g_test_rand_bit())
            g_string_append(text, "path = ");
        for (int left = g_test_rand_int_range(1, 7); left > 0; left--)
            g_string_append(text, PICK(pieces));

        valid += assert_read_as_git_does(text->str);
    }
    g_assert_cmpint(valid, >, 200);
    g_assert_cmpint(valid, <, 550);
}

static void test_scan_tells_what_it_does_not_understand(void) {
    make_file("~/app/.git/config", "[include]\npath = ../more\n");
    make_file("~/app/more", "[core]\nhooksPath = \"hk\n");

    g_autoptr(Policy) policy = policy_new(NULL);
    g_autoptr(Guards) guards = guards_new();
    g_autoptr(GitIncludes) global = git_includes_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    git_scan(&(GitScanOptions){.policy = policy,
                               .guards = guards,
                               .notes = notes,
                               .project = at("~/app"),
                               .folders = folders,
                               .global = global});

    g_assert_cmpuint(notes->len, ==, 1);
    g_assert_true(g_pattern_match_simple("*/more:2 is not understood; changes to */app will ask*", notes->pdata[0]));
}

void add_tests(void) {
    fixture_add("/gitconfig/plain-forms", test_plain_forms);
    fixture_add("/gitconfig/unusual-forms-are-not-inert", test_unusual_forms_are_not_inert);
    fixture_add("/gitconfig/errors", test_errors);
    fixture_add("/gitconfig/changes", test_changes);
    fixture_add("/gitconfig/addresses", test_addresses);
    fixture_add("/gitconfig/worktree-of-a-submodule", test_worktree_of_a_submodule);
    fixture_add("/gitconfig/scan-tells-what-it-does-not-understand", test_scan_tells_what_it_does_not_understand);
    fixture_add("/gitconfig/git-agrees", test_git_agrees);
}
