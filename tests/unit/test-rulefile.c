#include "policy/config/rulefile.h"
#include "tests/unit/fixture.h"

#include <string.h>
#include <sys/stat.h>

#define BOM "\xef\xbb\xbf"

static bool note_line(const RuleLine *line, void *notes, GError **error) {
    g_string_append_printf(notes, "%s %s.%s=<%s>;", line->origin, line->section, line->key, line->value);
    return !g_str_equal(line->key, "bad") || fail(error, "refused");
}

/* What the callback was given, or the error's message. */
static const char *parse(const char *text) {
    g_autoptr(GString) notes = g_string_new("");
    g_autoptr(GError) error = NULL;
    bool parsed = rulefile_parse("f", text, note_line, notes, &error);
    g_assert_cmpint(parsed, ==, error == NULL);
    return kept(g_strdup(error ? error->message : notes->str));
}

static void test_editors(void) {
    static const char *const spellings[] = {
        "[allow]\nread = a\n\nread = b\n",
        "[allow]\nread=a\n# comment\nread=b",
        "[allow]\r\nread = a\r\n\r\nread = b\r\n",
        "[allow]\rread = a\r\rread = b\r",
        (BOM "[allow]\nread = a\n; comment\nread = b\n"),
        "\u00a0[allow]\u00a0\nread\u00a0= a\u00a0 # comment\n\u00a0\n\u00a0 read = b\n",
        "[Allow]\nREAD = a\n\nRead: b\n",
        "  [ allow ] # comment\n\tread\t=\ta \t\n \n    read = b\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        g_assert_cmpstr(parse(spellings[i]), ==, "f:2 allow.read=<a>;f:4 allow.read=<b>;");
    g_assert_cmpstr(parse(""), ==, "");
}

static void assert_value(const char *written, const char *value) {
    g_assert_cmpstr(parse(kept(g_strconcat("[s]\nk = ", written, "\n", NULL))), ==,
                    kept(g_strdup_printf("f:2 s.k=<%s>;", value)));
}

static void test_values(void) {
    assert_value("~/My Files/É", "~/My Files/É");
    assert_value("a=b:443", "a=b:443");
    assert_value("\u00a0 \u00a0a\u00a0b\u00a0 ", "a\u00a0b");
    assert_value("a#b;c", "a#b;c");
    assert_value("a # comment", "a");
    assert_value("a ; comment", "a");
    assert_value("# comment", "");
    assert_value("\" a ; b \"", " a ; b ");
    assert_value("'say \"a\"' # comment", "say \"a\"");
    assert_value("it's", "it's");
    assert_value("\"\"", "");
}

static void test_long_lines(void) {
    const char *filler = kept(g_strnfill(10000, 'x'));
    assert_value(filler, filler);
    g_assert_cmpstr(parse(kept(g_strconcat("# ", filler, " = no\n[s]\nk = v\n", NULL))), ==, "f:3 s.k=<v>;");
    g_assert_cmpstr(parse(kept(g_strconcat("[s]\n", filler, " = v\n", NULL))), ==,
                    kept(g_strdup_printf("f:2 s.%s=<v>;", filler)));
}

static void test_errors(void) {
    static const char *const cases[][2] = {
        {"[s]\n\njust words\n", "f:3: expected [section] or key = value"},
        {"[s\nk = v\n", "f:1: expected [section] or key = value"},
        {"[s] k = v\n", "f:1: put what follows the section name on a line of its own"},
        {"[s]\r\nk = \"a\r\n", "f:2: the closing quote is missing"},
        {"[s]\nk = 'a' 'b'\n", "f:2: text follows the closing quote; write one value a line, and repeat the key"},
        {"[s]\nbad = 1\nbad = 2\n", "f:2: refused"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(parse(cases[i][0]), ==, cases[i][1]);
}

static void test_random_text(void) {
    static const char *const pieces[] = {"[", "]",  "=",  ":", "\"", "'",     "#", ";",
                                         " ", "\n", "\r", BOM, "a",  "[s]\n", "k="};
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new("");
        for (int left = g_test_rand_int_range(1, 12); left > 0; left--)
            g_string_append(text, PICK(pieces));
        const char *result = parse(text->str);
        g_assert_true(!result[0] || g_regex_match_simple("^f:[1-9][0-9]*[: ]", result, 0, 0));
        g_assert_null(strpbrk(result, "\r\n"));
    }
}

static void test_read(void) {
    make_file("~/good", "[allow]\n");
    g_assert_cmpstr(kept(rulefile_read(at("~/good"), NULL)), ==, "[allow]\n");

    make_file("~/latin1", "[allow]\nread = caf\xe9\n");
    make_file("~/old-mac", "[allow]\r\rread = caf\x8e\r");
    make_file("~/huge", kept(g_strnfill(300000, '#')));
    g_assert_true(g_file_set_contents(at("~/nul"), "[allow]\n\0[deny]\n", 16, NULL));
    g_assert_no_errno(mkfifo(at("~/fifo"), 0600));
    static const char *const cases[][2] = {
        {"~/latin1", "*/latin1:2: this is not UTF-8*"}, {"~/old-mac", "*/old-mac:3: this is not UTF-8*"},
        {"~/nul", "*/nul:2: this is not UTF-8*"},       {"~/huge", "*/huge is larger than *"},
        {"~/fifo", "*/fifo is not a regular file"},     {"~/missing", "cannot read */missing: No such file*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(rulefile_read(at(cases[i][0]), &error));
        assert_message(&error, cases[i][1]);
    }
}

void add_tests(void) {
    fixture_add("/rulefile/editors", test_editors);
    fixture_add("/rulefile/values", test_values);
    fixture_add("/rulefile/long-lines", test_long_lines);
    fixture_add("/rulefile/errors", test_errors);
    fixture_add("/rulefile/random-text", test_random_text);
    fixture_add("/rulefile/read", test_read);
}
