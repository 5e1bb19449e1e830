#include "secrets/mask/entries.h"

#include <string.h>

enum { MAX_DEPTH = 8, LONGEST_KEY = 256 };

typedef struct {
    size_t indent;
    Range key;
} Parent;

typedef struct {
    Syntax syntax;
    GArray *entries;
    char *section;
    Parent parents[MAX_DEPTH];
    guint depth;

    /* Of the last setting, whose value may go on */
    char *scope;
    char *key;
    size_t indent;
    const char *closing; /* the quotes that have yet to close it, or NULL */
    bool is_block;       /* YAML's "|" or ">" began it */
} Reader;

static void entry_clear(gpointer data) {
    Entry *entry = data;
    g_free(entry->scope);
    g_free(entry->key);
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

static char *dup_key(Range key) {
    key = range_trim(key);
    if (range_length(key) >= 2 && is_quote(key.start[0]) && key.end[-1] == key.start[0])
        key = (Range){key.start + 1, key.end - 1};
    return g_strndup(key.start, MIN(range_length(key), LONGEST_KEY));
}

static const char *find_separator(Syntax syntax, Range line) {
    for (const char *at = line.start; at < line.end; at++) {
        if (*at == '=' && syntax != SYNTAX_YAML)
            return at;
        if (*at == ':' && syntax == SYNTAX_PYTHON && at[1] != '/')
            return at;
        if (*at == ':' && syntax == SYNTAX_YAML && strchr(" \t\r\n", at[1]))
            return at;
    }
    return NULL;
}

static const char *opening_quotes(const char *value) {
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++) {
        if (g_str_has_prefix(value, quotes[i]))
            return quotes[i];
    }
    return NULL;
}

/* Reads up to the quotes that the reader waits for. False if more than a comment follows them. */
static bool read_quoted(Reader *reader, Range text, Entry *entry) {
    const char *end = memmem(text.start, range_length(text), reader->closing, strlen(reader->closing));
    if (!end) {
        entry->value = text;
        return true;
    }

    Range rest = range_trim((Range){end + strlen(reader->closing), text.end});
    reader->closing = NULL;
    if (range_length(rest) > 0 && !strchr("#;", rest.start[0]))
        return false;

    entry->value = (Range){text.start, end};
    entry->comment = rest;
    return true;
}

static void read_value(Reader *reader, Range text, Entry *entry) {
    entry->value = text;
    if (reader->syntax == SYNTAX_PYTHON || range_length(text) == 0)
        return;

    reader->closing = opening_quotes(text.start);
    if (reader->closing) {
        read_quoted(reader, (Range){text.start + strlen(reader->closing), text.end}, entry);
        if (reader->syntax == SYNTAX_NPM)
            reader->closing = NULL;
        return;
    }

    const char *comment = memmem(text.start, range_length(text), " #", strlen(" #"));
    if (comment) {
        entry->value = range_trim((Range){text.start, comment});
        entry->comment = (Range){comment + 1, text.end};
    }

    reader->is_block = reader->syntax == SYNTAX_YAML && strchr("|>", text.start[0]);
    if (reader->is_block)
        entry->value.end = entry->value.start;
}

static char *enter_yaml_scope(Reader *reader, size_t indent, Range key) {
    while (reader->depth > 0 && reader->parents[reader->depth - 1].indent >= indent)
        reader->depth--;

    GString *scope = g_string_new("");
    for (guint i = 0; i < reader->depth; i++) {
        g_autofree char *parent = dup_key(reader->parents[i].key);
        g_string_append_printf(scope, "%s ", parent);
    }

    if (reader->depth < MAX_DEPTH)
        reader->parents[reader->depth++] = (Parent){indent, key};
    return g_string_free(scope, FALSE);
}

static void read_setting(Reader *reader, Range line, size_t indent, const char *separator, Entry *entry) {
    Range key = {line.start, separator};
    g_free(reader->scope);
    g_free(reader->key);
    reader->scope = reader->syntax == SYNTAX_YAML ? enter_yaml_scope(reader, indent, key) : g_strdup(reader->section);
    reader->key = dup_key(key);
    reader->indent = indent;
    reader->is_block = false;

    read_value(reader, range_trim((Range){separator + 1, line.end}), entry);
}

static bool continues_value(const Reader *reader, size_t indent, bool has_separator) {
    if (!reader->key || indent <= reader->indent)
        return false;
    if (reader->syntax == SYNTAX_YAML)
        return reader->is_block || !has_separator;
    return reader->syntax == SYNTAX_PYTHON;
}

/* Returns whether the line belongs to the reader's setting. */
static bool read_line(Reader *reader, Range line, size_t indent, Entry *entry) {
    if (reader->closing) {
        entry->continues = true;
        read_quoted(reader, line, entry);
        return true;
    }

    if (strchr("#;", line.start[0])) {
        *entry = (Entry){.value = {line.start, line.start}, .comment = line};
        return false;
    }

    const char *separator = find_separator(reader->syntax, line);
    if (continues_value(reader, indent, separator != NULL)) {
        entry->continues = true;
        if (!reader->is_block)
            read_value(reader, line, entry);
        return true;
    }

    const char *bracket = memchr(line.start, ']', range_length(line));
    if (line.start[0] == '[' && bracket && reader->syntax != SYNTAX_YAML) {
        g_clear_pointer(&reader->key, g_free);
        g_free(reader->section);
        reader->section = dup_key((Range){line.start + 1, bracket});
        return false;
    }

    if (separator)
        read_setting(reader, line, indent, separator, entry);
    return separator != NULL;
}

GArray *entries_read(const char *text, Syntax syntax) {
    Reader reader = {.syntax = syntax, .entries = g_array_new(FALSE, FALSE, sizeof(Entry)), .section = g_strdup("")};
    g_array_set_clear_func(reader.entries, entry_clear);

    for (Range whole = range_line(text); *whole.start; whole = range_line(range_next_line(whole))) {
        Range line = range_trim(whole);
        if (range_length(line) == 0)
            continue;

        Entry entry = {.value = line, .comment = {line.end, line.end}};
        if (read_line(&reader, line, line.start - whole.start, &entry)) {
            entry.scope = g_strdup(reader.scope);
            entry.key = g_strdup(reader.key);
        }
        g_array_append_val(reader.entries, entry);
    }

    g_free(reader.section);
    g_free(reader.scope);
    g_free(reader.key);
    return reader.entries;
}

char *entries_find(const GArray *entries, const char *scope, const char *key) {
    for (guint end = entries->len; end > 0; end--) {
        const Entry *entry = &g_array_index(entries, Entry, end - 1);
        if (entry->key && g_str_equal(entry->scope, scope) && g_ascii_strcasecmp(entry->key, key) == 0)
            return range_dup(entry->value);
    }
    return NULL;
}
