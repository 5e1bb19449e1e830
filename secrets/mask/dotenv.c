#include "secrets/mask/dotenv.h"

#include "secrets/mask/dotenv_value.h"
#include "secrets/mask/harmless.h"

#include <string.h>

#define BLANKS " \t"
#define EXPORT "export"
#define PEM_BEGIN "-----BEGIN "
#define PEM_END "-----END "

enum { LONGEST_NAME = 100 };

typedef enum { LINE_ASSIGNMENT, LINE_COMMENT, LINE_UNKNOWN } LineType;

/* One line, or several where a value goes on. */
typedef struct {
    LineType type;
    Range whole;
    Assignment assignment;
    Range comment; /* empty if there is none */
} Line;

static const char *skip_blanks(const char *at) {
    return at + strspn(at, BLANKS);
}

static const char *skip_export(const char *at) {
    if (!g_str_has_prefix(at, EXPORT " ") && !g_str_has_prefix(at, EXPORT "\t"))
        return at;
    return skip_blanks(at + strlen(EXPORT));
}

/* A stray line of base64 that ends in padding would pass for a name with no value, and names are shown. */
static bool is_stray_base64(Range name, const char *after_equals) {
    Range rest = range_trim(range_line(after_equals + strspn(after_equals, "=")));
    if (range_length(rest) > 0 && after_equals[0] != '=')
        return false;

    g_autofree char *text = range_dup(name);
    bool is_mixed = strpbrk(text, G_CSET_a_2_z) && strpbrk(text, G_CSET_A_2_Z G_CSET_DIGITS);
    return is_mixed && !harmless_segment(name);
}

static bool read_quoted(const char *opening, const char *text_end, Line *line) {
    const char *closing = range_closing_quote(opening, text_end);

    /* python-dotenv lets a backslash escape a single quote too. */
    while (closing && *opening == '\'' && closing[-1] == '\\' && !strchr("#\r\n", *skip_blanks(closing + 1)))
        closing = range_closing_quote(closing, text_end);
    if (!closing)
        return false;

    Range rest = range_line(skip_blanks(closing + 1));
    line->whole.end = rest.end;
    line->assignment.quote = *opening;
    line->assignment.value = (Range){opening + 1, closing};
    line->comment = rest;
    return range_length(rest) == 0 || rest.start[0] == '#';
}

static void read_bare(const char *start, Line *line) {
    const char *end = start;
    while (end < line->whole.end && !(end[0] == '#' && strchr(BLANKS, end[-1])))
        end++;

    line->assignment.value = range_trim((Range){start, end});
    line->comment = (Range){end, line->whole.end};
}

static bool read_assignment(const char *text_end, Line *line) {
    const char *start = skip_export(line->whole.start);
    Range name = {start, start + strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")};
    const char *equals = skip_blanks(name.end);
    if (range_length(name) == 0 || range_length(name) > LONGEST_NAME || *equals != '=')
        return false;
    if (is_stray_base64(name, equals + 1))
        return false;

    line->assignment.name = name;
    const char *value = skip_blanks(equals + 1);
    if (*value && strchr("\"'`", *value))
        return read_quoted(value, text_end, line);

    read_bare(value, line);
    return true;
}

/* A key that was pasted with no quotes goes as a whole, since some of its lines could pass for assignments. */
static const char *end_of_pasted_key(Range line, const char *text_end) {
    if (!memmem(line.start, range_length(line), PEM_BEGIN, strlen(PEM_BEGIN)))
        return NULL;
    if (memmem(line.start, range_length(line), PEM_END, strlen(PEM_END)))
        return NULL;

    const char *last = strstr(line.end, PEM_END);
    return last ? range_line(last).end : text_end;
}

static Line read_line(const char *start, const char *text_end) {
    Range first = range_line(skip_blanks(start));
    if (range_length(first) == 0 || first.start[0] == '#')
        return (Line){.type = LINE_COMMENT, .whole = first, .comment = first};

    Line line = {.type = LINE_ASSIGNMENT, .whole = first};
    bool is_understood = read_assignment(text_end, &line);
    if (is_understood && line.assignment.quote)
        return line;

    const char *key_end = end_of_pasted_key(first, text_end);
    if (key_end)
        return (Line){.type = LINE_UNKNOWN, .whole = {first.start, key_end}};
    if (!is_understood)
        return (Line){.type = LINE_UNKNOWN, .whole = line.whole};
    return line;
}

static GArray *read_lines(const char *text) {
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    const char *text_end = text + strlen(text);

    for (const char *at = text; at < text_end;) {
        Line line = read_line(at, text_end);
        g_array_append_val(lines, line);
        at = range_next_line(line.whole);
    }
    return lines;
}

/* From each name to its last value. */
static GHashTable *values_of(const GArray *lines) {
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->type == LINE_ASSIGNMENT)
            g_hash_table_insert(values, range_dup(line->assignment.name), range_dup(line->assignment.value));
    }
    return values;
}

static bool is_as_in_example(const Assignment *assignment, GHashTable *example) {
    g_autofree char *name = range_dup(assignment->name);
    g_autofree char *value = range_dup(assignment->value);
    return g_strcmp0(g_hash_table_lookup(example, name), value) == 0;
}

void dotenv_find_spans(Spans *spans, const char *example) {
    g_autoptr(GArray) example_lines = read_lines(example ? example : "");
    g_autoptr(GHashTable) example_values = values_of(example_lines);
    g_autoptr(GArray) lines = read_lines(spans->text);
    g_autoptr(GHashTable) defined = values_of(lines);

    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->type == LINE_UNKNOWN) {
            spans_add_unknown(spans, line->whole);
            continue;
        }

        guint before = spans->list->len;
        if (line->type == LINE_ASSIGNMENT)
            dotenv_value_find_spans(spans, &line->assignment, defined,
                                    is_as_in_example(&line->assignment, example_values));

        /* What follows a secret may be its former value, or the rest of it. */
        bool follows_secret = spans->list->len > before;
        if (follows_secret || placeholder_is(line->comment) || !harmless_comment(line->comment))
            spans_add_comment(spans, line->comment);
    }
}
