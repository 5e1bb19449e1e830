#include "policy/config/rulefile.h"

#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <string.h>

#define NO_BREAK_SPACE "\u00a0"
#define EXPECTED_FORMS "expected [section] or key = value"

enum { MAX_FILE_SIZE = 256 * 1024 };

typedef struct {
    const char *section;
    RuleLineFunc func;
    void *data;
} Parser;

/* A line ends in LF, CRLF or CR. Files that were joined together may have a byte order mark anywhere. */
static char *with_plain_lines(const char *text) {
    GString *plain = g_string_new(text);
    g_string_replace(plain, BYTE_ORDER_MARK, "", 0);
    g_string_replace(plain, "\r\n", "\n", 0);
    g_string_replace(plain, "\r", "\n", 0);
    return g_string_free(plain, FALSE);
}

static guint line_number_at(const char *text, const char *position) {
    g_autofree char *before = g_strndup(text, position - text);
    g_autofree char *plain = with_plain_lines(before);
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    return MAX(g_strv_length(lines), 1);
}

static bool fail_to_read(const char *path, GError **error) {
    if (errno == EINVAL)
        return fail(error, "%s is not a regular file", path);
    if (errno == EFBIG)
        return fail(error, "%s is larger than %d KiB, the limit for a file of rules", path, MAX_FILE_SIZE / 1024);
    return fail_errno(error, "cannot read %s", path);
}

char *rulefile_read(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_FILE_SIZE);
    if (!bytes) {
        fail_to_read(path, error);
        return NULL;
    }

    gsize size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (size == 0)
        return g_strdup("");

    const char *invalid;
    if (!g_utf8_validate_len(text, size, &invalid)) {
        (void)fail(error, "%s:%u: this is not UTF-8 text; save the file as UTF-8", path, line_number_at(text, invalid));
        return NULL;
    }
    return g_strdup(text);
}

/* Cuts off the spaces at both ends, in place. Text that was pasted from a web page may have no-break spaces there. */
static char *trim(char *text) {
    g_strstrip(text);
    while (g_str_has_prefix(text, NO_BREAK_SPACE))
        text = g_strchug(text + strlen(NO_BREAK_SPACE));

    while (g_str_has_suffix(text, NO_BREAK_SPACE)) {
        text[strlen(text) - strlen(NO_BREAK_SPACE)] = '\0';
        g_strchomp(text);
    }
    return text;
}

static char *lower_in_place(char *text) {
    for (char *at = text; *at; at++)
        *at = g_ascii_tolower(*at);
    return text;
}

static bool is_comment_mark(char character) {
    return character == '#' || character == ';';
}

static bool is_blank_or_comment(const char *text) {
    char first = text[strspn(text, " \t")];
    return first == '\0' || is_comment_mark(first);
}

/* A comment mark in the middle of a word is part of the value. */
static char *find_comment(char *value) {
    for (char *at = value; *at; at++) {
        bool starts_word = at == value || g_ascii_isspace(at[-1]);
        if (starts_word && is_comment_mark(*at))
            return at;
    }
    return NULL;
}

static bool parse_quoted_value(Parser *parser, RuleLine *line, char *value, GError **error) {
    char *closing = strchr(value + 1, value[0]);
    if (!closing)
        return fail(error, "the closing quote is missing");
    if (!is_blank_or_comment(closing + 1))
        return fail(error, "text follows the closing quote; write one value a line, and repeat the key");

    *closing = '\0';
    line->value = value + 1;
    line->is_quoted = true;
    return parser->func(line, parser->data, error);
}

static bool parse_bare_value(Parser *parser, RuleLine *line, char *value, GError **error) {
    g_autofree char *with_comment = NULL;
    char *comment = find_comment(value);
    if (comment) {
        with_comment = g_strdup(value);
        *comment = '\0';
    }

    line->value = trim(value);
    line->value_with_comment = with_comment;
    return parser->func(line, parser->data, error);
}

static bool parse_assignment(Parser *parser, char *text, const char *origin, GError **error) {
    char *separator = strpbrk(text, "=:");
    if (!separator)
        return fail(error, EXPECTED_FORMS);
    *separator = '\0';

    RuleLine line = {.section = parser->section, .key = lower_in_place(trim(text)), .origin = origin};
    char *value = trim(separator + 1);
    if (value[0] == '"' || value[0] == '\'')
        return parse_quoted_value(parser, &line, value, error);
    return parse_bare_value(parser, &line, value, error);
}

static bool parse_section(Parser *parser, char *text, GError **error) {
    char *closing = strchr(text, ']');
    if (!closing)
        return fail(error, EXPECTED_FORMS);
    if (!is_blank_or_comment(closing + 1))
        return fail(error, "put what follows the section name on a line of its own");

    *closing = '\0';
    parser->section = lower_in_place(trim(text + 1));
    return true;
}

/* Cuts `text` up in place. The parser's section points into it afterwards. */
static bool parse_line(Parser *parser, char *text, const char *origin, GError **error) {
    if (text[0] == '[')
        return parse_section(parser, text, error);
    return parse_assignment(parser, text, origin, error);
}

bool rulefile_parse(const char *path, const char *text, RuleLineFunc func, void *data, GError **error) {
    g_autofree char *plain = with_plain_lines(text);
    Parser parser = {.section = "", .func = func, .data = data};
    g_autoptr(GString) origin = g_string_new(path);
    size_t path_length = origin->len;

    char *rest = plain;
    for (guint number = 1; rest; number++) {
        char *line = trim(strsep(&rest, "\n"));
        if (is_blank_or_comment(line))
            continue;

        g_string_truncate(origin, path_length);
        g_string_append_c(origin, ':');
        text_append_number(origin, number, 10);
        if (!parse_line(&parser, line, origin->str, error)) {
            g_prefix_error(error, "%s: ", origin->str);
            return false;
        }
    }
    return true;
}

bool rulefile_read_boolean(const char *text, bool *value, GError **error) {
    if (g_ascii_strcasecmp(text, "true") == 0)
        *value = true;
    else if (g_ascii_strcasecmp(text, "false") == 0)
        *value = false;
    else
        return fail(error, "use true or false");

    return true;
}
