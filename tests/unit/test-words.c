#include "protocol/wording/choices.h"
#include "protocol/wording/words.h"
#include "tests/unit/fixture.h"

/* U+202E, built from bytes so that this file holds no direction mark. */
static const char right_to_left[] = {'\xe2', '\x80', '\xae', '\0'};

static void test_visible(void) {
    g_assert_cmpstr(kept(words_visible("é 日本 <b>")), ==, "é 日本 <b>");
    g_assert_cmpstr(kept(words_visible("a\n\x1b[2J\x7f")), ==, "a\\x0a\\x1b[2J\\x7f");
    g_assert_cmpstr(kept(words_visible(right_to_left)), ==, "\\u202e");
    g_assert_cmpstr(kept(words_visible("\xc2\x9b\xe2\x80\xa8")), ==, "\\u009b\\u2028");
    g_assert_cmpstr(kept(words_visible("\xf3\xa0\x81\x81")), ==, "\\U000e0041");
    g_assert_cmpstr(kept(words_visible("\xff\xed\xa0\x80\xe2\x80")), ==, "\\xff\\xed\\xa0\\x80\\xe2\\x80");
}

static const char *random_text(void) {
    const char *const pieces[] = {"a", "1",  " ",    "'", "\"",   "\\",   "$",          "~",
                                  "*", "\n", "\x1b", "é", "\xff", "\xe2", right_to_left};

    GString *text = g_string_new("");
    for (int left = g_test_rand_int_range(0, 8); left > 0; left--)
        g_string_append(text, PICK(pieces));
    return kept(g_string_free(text, FALSE));
}

static void test_any_text_is_safe(void) {
    for (int round = 0; round < 3000; round++) {
        const char *shown = kept(words_visible(random_text()));
        g_assert_true(g_utf8_validate(shown, -1, NULL));
        g_assert_false(g_regex_match_simple("[\\p{Cc}\\p{Cf}]", shown, 0, 0));
        g_assert_cmpstr(kept(words_visible(shown)), ==, shown);
    }
}

static void test_target(void) {
    g_assert_cmpstr(kept(words_target(at("~"))), ==, "~");
    g_assert_cmpstr(kept(words_target(at("~/a\tb"))), ==, "~/a\\x09b");
    g_assert_true(g_str_has_prefix(kept(words_target(kept(g_strconcat(at("~"), "2", NULL)))), "/"));

    g_autoptr(GString) path = g_string_new("/start/");
    for (int i = 0; i < 500; i++)
        g_string_append(path, "é");
    g_string_append(path, "/end");

    const char *cut = kept(words_target(path->str));
    g_assert_true(g_utf8_validate(cut, -1, NULL));
    g_assert_true(g_pattern_match_simple("/start/é*…*é/end", cut));
    g_assert_cmpint(g_utf8_strlen(cut, -1), <, 130);
}

static void test_padding(void) {
    g_assert_cmpstr(kept(words_target("/my file  b ")), ==, "/my file␣␣b␣");
    g_assert_cmpstr(kept(words_target("/a\u00a0\u3164b")), ==, "/a\\u00a0\\u3164b");
    g_assert_cmpstr(kept(words_visible("a\u0301\u0301\u0301\u0301\u0301")), ==, "a\u0301\u0301\u0301\u0301\\u0301");
}

static void test_title(void) {
    bool is_complete;
    g_assert_cmpstr(kept(words_title("claude", KIND_NET, "pypi.org", &is_complete)), ==,
                    "claude wants to connect to pypi.org");
    g_assert_true(is_complete);

    g_assert_cmpstr(kept(words_title("claude", KIND_NET, kept(g_strnfill(60, 'a')), &is_complete)), ==,
                    "claude wants to connect to a host");
    g_assert_false(is_complete);

    g_assert_cmpstr(kept(words_subject(KIND_URL, "https://example.org:8/a")), ==, "example.org");
}

static void test_shell_reads_it_back(void) {
    g_autoptr(GString) script = g_string_new("printf '<%s>'");
    g_autoptr(GString) expected = g_string_new("");
    for (int round = 0; round < 1000; round++) {
        const char *text = random_text();
        const char *word = kept(words_shell(text));
        g_assert_cmpstr(kept(words_visible(word)), ==, word);

        g_string_append_printf(script, " %s", word);
        g_string_append_printf(expected, "<%s>", text);
    }

    char *argv[] = {"bash", "-c", script->str, NULL};
    char *environment[] = {"LC_ALL=C.UTF-8", NULL};
    g_autofree char *output = NULL;
    g_assert_true(g_spawn_sync(NULL, argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, NULL, NULL));
    g_assert_cmpstr(output, ==, expected->str);
}

static void test_sentences(void) {
    make_file("~/Documents/a", "");
    g_assert_cmpstr(kept(words_summary("claude", KIND_READ, at("~/Documents"))), ==,
                    "claude wants to read the folder ~/Documents");
    g_assert_cmpstr(kept(words_action(KIND_WRITE, at("~/Documents/a"))), ==, "change the file ~/Documents/a");
    g_assert_cmpstr(kept(words_action(KIND_WRITE, at("~/new"))), ==, "create ~/new");
    g_assert_cmpstr(kept(words_action(KIND_EXEC, at("~/Documents/a"))), ==, "run the program ~/Documents/a");
    g_assert_cmpstr(kept(words_action(KIND_EXEC, at("~/Documents"))), ==, "run programs in the folder ~/Documents");
    g_assert_cmpstr(kept(words_grant_command("claude", NULL, KIND_READ, "/a")), ==, "askfirst grant claude read /a");
    g_assert_cmpstr(kept(words_grant_command("claude", "/my app", KIND_WRITE, "/a")), ==,
                    "askfirst grant claude write /a --project '/my app'");
}

static void test_network_sentences(void) {
    g_assert_cmpstr(kept(words_action(KIND_NET, "*")), ==, "connect to any host");
    g_assert_cmpstr(kept(words_action(KIND_NET, "*.example.org")), ==, "connect to *.example.org");
    g_assert_cmpstr(kept(words_action(KIND_LISTEN, "80")), ==, "accept connections from the network on port 80");
    g_assert_cmpstr(kept(words_action(KIND_LISTEN, "*")), ==, "accept connections from the network on any port");
    g_assert_cmpstr(kept(words_action(KIND_URL, "https://example.org/a")), ==,
                    "open a page of example.org in your browser");
}

static const char *joined_choices(Kind kind, const char *path, const char *target, const char *wider) {
    g_auto(GStrv) choices = choices_list(kind, path, target, wider);
    return kept(g_strjoinv(" ", choices));
}

static void test_choices(void) {
    g_assert_cmpstr(joined_choices(KIND_READ, "/a/b/c/d", "/a/b", "/a"), ==, "/a/b/c/d /a/b/c /a/b /a");
    g_assert_cmpstr(joined_choices(KIND_READ, "/a/b/c", "/a/b", NULL), ==, "/a/b/c /a/b");
    g_assert_cmpstr(joined_choices(KIND_READ, "/a/b", "/a/b", NULL), ==, "/a/b");
    g_assert_cmpstr(joined_choices(KIND_WRITE, "/a/b.lock", "/a/b", NULL), ==, "/a/b");
    g_assert_cmpstr(joined_choices(KIND_NET, "example.org:80", "example.org", NULL), ==, "example.org:80 example.org");
}

void add_tests(void) {
    fixture_add("/words/visible", test_visible);
    fixture_add("/words/any-text-is-safe", test_any_text_is_safe);
    fixture_add("/words/target", test_target);
    fixture_add("/words/padding", test_padding);
    fixture_add("/words/title", test_title);
    fixture_add("/words/shell-reads-it-back", test_shell_reads_it_back);
    fixture_add("/words/sentences", test_sentences);
    fixture_add("/words/network-sentences", test_network_sentences);
    fixture_add("/words/choices", test_choices);
}
