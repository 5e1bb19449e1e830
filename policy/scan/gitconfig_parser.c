#include "policy/scan/gitconfig_parser.h"

#include "base/text.h"

#include <string.h>

typedef struct {
    const char *at;
    const char *end;
    unsigned line;
    bool line_has_header;
    GString *section; /* with its subsection; empty before the first header */
    GitConfig *config;
} Parser;

/* The next character. As in git, a CRLF and the end of the text both read as a newline. */
static char peek(const Parser *parser) {
    if (parser->at == parser->end)
        return '\n';
    if (parser->at[0] == '\r' && parser->at + 1 < parser->end && parser->at[1] == '\n')
        return '\n';

    return parser->at[0];
}

static char take(Parser *parser) {
    char c = peek(parser);
    if (parser->at == parser->end)
        return c;

    if (c == '\r')
        parser->config->is_plain = false;
    if (c == '\n') {
        parser->line++;
        parser->line_has_header = false;
    }

    bool is_crlf = c == '\n' && parser->at[0] == '\r';
    parser->at += is_crlf ? 2 : 1;
    return c;
}

static bool take_if(Parser *parser, char wanted) {
    if (peek(parser) != wanted)
        return false;

    take(parser);
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static bool is_name_character(char c) {
    return g_ascii_isalnum(c) || c == '-';
}

static bool starts_comment(char c) {
    return c == '#' || c == ';';
}

static void skip_to_end_of_line(Parser *parser) {
    while (peek(parser) != '\n')
        take(parser);
}

/* The ` "subsection"` of a header. A backslash there only protects the character after it. */
static bool parse_subsection(Parser *parser) {
    const char *start = parser->at;
    while (is_blank(peek(parser)))
        take(parser);
    if (parser->at != start + 1 || *start != ' ')
        parser->config->is_plain = false;
    if (!take_if(parser, '"'))
        return false;

    g_string_append_c(parser->section, '.');
    while (!take_if(parser, '"')) {
        if (take_if(parser, '\\'))
            parser->config->is_plain = false;
        if (peek(parser) == '\n')
            return false;

        g_string_append_c(parser->section, take(parser));
    }
    return true;
}

/* What follows the bracket in [section], [section "subsection"] or the old [section.subsection]. */
static bool parse_header(Parser *parser) {
    g_string_truncate(parser->section, 0);
    while (is_name_character(peek(parser)) || peek(parser) == '.')
        g_string_append_c(parser->section, g_ascii_tolower(take(parser)));

    if (parser->line_has_header || parser->section->len == 0 || strchr(parser->section->str, '.'))
        parser->config->is_plain = false;
    parser->line_has_header = true;

    if (is_blank(peek(parser)) && !parse_subsection(parser))
        return false;
    if (parser->section->len == 0)
        return false;

    return take_if(parser, ']');
}

/* What follows a backslash in a value. */
static bool parse_escape(Parser *parser, GString *value) {
    char c = take(parser);

    switch (c) {
    case '\n': /* The value goes on in the next line. */
        parser->config->is_plain = false;
        return true;
    case 'n':
        g_string_append_c(value, '\n');
        return true;
    case 't':
        g_string_append_c(value, '\t');
        return true;
    case 'b':
        g_string_append_c(value, '\b');
        return true;
    case '\\':
    case '"':
        g_string_append_c(value, c);
        return true;
    default:
        return false;
    }
}

/* What follows the equals sign, or NULL if that is not valid. Outside quotes, blanks count only between other things.
 */
static char *parse_value(Parser *parser) {
    g_autoptr(GString) value = g_string_new("");
    size_t trimmed_length = 0;
    bool is_quoted = false;

    while (peek(parser) != '\n') {
        char c = take(parser);
        if (!is_quoted && starts_comment(c)) {
            skip_to_end_of_line(parser);
            break;
        }
        if (!is_quoted && is_blank(c)) {
            if (value->len > 0)
                g_string_append_c(value, c);
            continue;
        }

        if (c == '"')
            is_quoted = !is_quoted;
        else if (c != '\\')
            g_string_append_c(value, c);
        else if (!parse_escape(parser, value))
            return NULL;
        trimmed_length = value->len;
    }
    return is_quoted ? NULL : g_strndup(value->str, trimmed_length);
}

static bool parse_setting(Parser *parser) {
    if (!g_ascii_isalpha(peek(parser)))
        return false;
    if (parser->line_has_header || parser->section->len == 0)
        parser->config->is_plain = false;

    g_autoptr(GString) key = g_string_new(parser->section->str);
    if (key->len > 0)
        g_string_append_c(key, '.');
    while (is_name_character(peek(parser)))
        g_string_append_c(key, g_ascii_tolower(take(parser)));
    while (peek(parser) == ' ' || peek(parser) == '\t')
        take(parser);

    char *value = NULL;
    if (take_if(parser, '=')) {
        value = parse_value(parser);
        if (!value)
            return false;
    } else if (peek(parser) != '\n') {
        return false;
    }

    GitSetting *setting = g_new(GitSetting, 1);
    setting->key = g_strdup(key->str);
    setting->value = value;
    g_ptr_array_add(parser->config->settings, setting);
    return true;
}

/* One blank, comment, header or setting. */
static bool parse_item(Parser *parser) {
    char c = peek(parser);

    if (c == '\n' || is_blank(c)) {
        take(parser);
        return true;
    }
    if (starts_comment(c)) {
        skip_to_end_of_line(parser);
        return true;
    }
    if (take_if(parser, '['))
        return parse_header(parser);

    return parse_setting(parser);
}

static void setting_free(gpointer data) {
    GitSetting *setting = data;
    g_free(setting->key);
    g_free(setting->value);
    g_free(setting);
}

GitConfig *gitconfig_parse(GBytes *text) {
    GitConfig *config = g_new0(GitConfig, 1);
    config->settings = g_ptr_array_new_with_free_func(setting_free);
    config->is_plain = true;

    size_t size;
    const char *start = g_bytes_get_data(text, &size);
    if (size == 0)
        return config;

    /* git cuts a key short at a NUL, which could turn it into any other. So a NUL is an error here. */
    size_t length = strnlen(start, size);
    g_autoptr(GString) section = g_string_new("");
    Parser parser = {.at = start, .end = start + length, .line = 1, .section = section, .config = config};

    if (length >= strlen(BYTE_ORDER_MARK) && memcmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        parser.at += strlen(BYTE_ORDER_MARK);
        config->is_plain = false;
    }

    bool is_valid = true;
    while (is_valid && parser.at < parser.end)
        is_valid = parse_item(&parser);

    if (!is_valid || length < size) {
        config->bad_line = parser.line;
        config->is_plain = false;
    }
    return config;
}

void gitconfig_free(GitConfig *config) {
    g_ptr_array_unref(config->settings);
    g_free(config);
}

const GitSetting *gitconfig_find(const GitConfig *config, const char *key) {
    const GitSetting *last = NULL;

    for (guint i = 0; i < config->settings->len; i++) {
        const GitSetting *setting = config->settings->pdata[i];
        if (g_str_equal(setting->key, key))
            last = setting;
    }
    return last;
}
