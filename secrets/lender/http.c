#include "secrets/lender/http.h"

#include <string.h>

#define LETTERS_AND_DIGITS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS
#define TOKEN_CHARACTERS LETTERS_AND_DIGITS "!#$%&'*+-.^_`|~"
#define CRLF "\r\n"

enum { DECIMAL = 10, STATUS_DIGITS = 3, LOWEST_STATUS = 100, HIGHEST_STATUS = 999 };

static void field_clear(gpointer data) {
    Field *field = data;
    g_free(field->name);
    g_free(field->value);
}

void head_clear(Head *head) {
    g_free(head->method);
    g_free(head->target);
    g_free(head->reason);
    g_clear_pointer(&head->fields, g_array_unref);
    *head = (Head){0};
}

/* Parsing */

gssize http_line_size(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_iscntrl(bytes[i]) || bytes[i] == '\t')
            continue;
        if (bytes[i] != '\r')
            return -1;
        if (i + 1 == size)
            return 0;
        return bytes[i + 1] == '\n' ? (gssize)(i + strlen(CRLF)) : -1;
    }
    return 0;
}

static gssize measure_head(const GString *input, GError **error) {
    size_t available = MIN(input->len, MAX_HEAD_SIZE);
    size_t size = 0;
    for (;;) {
        gssize line = http_line_size(input->str + size, available - size);
        if (line < 0) {
            (void)fail(error, "its header has a control character, or a line that does not end in CRLF");
            return -1;
        }
        if (line == 0 && available == MAX_HEAD_SIZE) {
            (void)fail(error, "its header is larger than %d KiB", MAX_HEAD_SIZE >> 10);
            return -1;
        }
        if (line == 0)
            return 0;

        size += line;
        if (line == strlen(CRLF))
            return (gssize)size;
    }
}

static bool is_token(const char *text) {
    return text[0] && !text[strspn(text, TOKEN_CHARACTERS)];
}

static bool parse_version(const char *text, Head *head, GError **error) {
    head->is_old = g_str_equal(text, "HTTP/1.0");
    if (!head->is_old && !g_str_equal(text, "HTTP/1.1"))
        return fail(error, "it is neither HTTP/1.1 nor HTTP/1.0");
    return true;
}

static bool parse_request_line(const char *line, Head *head, GError **error) {
    g_auto(GStrv) words = g_strsplit(line, " ", 4);
    if (g_strv_length(words) != 3 || !is_token(words[0]) || !words[1][0] || strchr(words[1], '\t'))
        return fail(error, "its first line is not METHOD TARGET VERSION");

    head->method = g_strdup(words[0]);
    head->target = g_strdup(words[1]);
    return parse_version(words[2], head, error);
}

static bool parse_status_line(const char *line, Head *head, GError **error) {
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    if (g_strv_length(words) < 2 || strlen(words[1]) != STATUS_DIGITS)
        return fail(error, "its first line is not VERSION STATUS REASON");

    guint64 status;
    if (!g_ascii_string_to_unsigned(words[1], DECIMAL, LOWEST_STATUS, HIGHEST_STATUS, &status, NULL))
        return fail(error, "its status is no number");

    head->status = status;
    head->reason = g_strdup(words[2] ? words[2] : "");
    return parse_version(words[0], head, error);
}

/* This also refuses a folded line, and a space before the colon. */
static bool parse_field(char *line, Head *head, GError **error) {
    char *value = line;
    const char *name = strsep(&value, ":");
    if (!value || !is_token(name))
        return fail(error, "a line of its header is not NAME: VALUE");
    if (head->fields->len == MAX_FIELDS)
        return fail(error, "its header has more than %d fields", MAX_FIELDS);

    Field field = {g_strdup(name), g_strdup(g_strstrip(value))};
    g_array_append_val(head->fields, field);
    return true;
}

typedef bool (*FirstLineParser)(const char *line, Head *head, GError **error);

static gssize parse_head(const GString *input, FirstLineParser parse_first_line, Head *head, GError **error) {
    gssize size = measure_head(input, error);
    if (size <= 0)
        return size;

    head_clear(head);
    head->fields = g_array_new(FALSE, FALSE, sizeof(Field));
    g_array_set_clear_func(head->fields, field_clear);

    g_autofree char *text = g_strndup(input->str, size);
    g_auto(GStrv) lines = g_strsplit(text, CRLF, -1);
    if (!parse_first_line(lines[0], head, error))
        return -1;

    for (char **line = lines + 1; **line; line++)
        if (!parse_field(*line, head, error))
            return -1;
    return size;
}

gssize head_parse_request(const GString *input, Head *head, GError **error) {
    return parse_head(input, parse_request_line, head, error);
}

gssize head_parse_reply(const GString *input, Head *head, GError **error) {
    return parse_head(input, parse_status_line, head, error);
}

char *http_parse_authority(const char *text, guint16 *port) {
    bool has_brackets = text[0] == '[';
    const char *start = has_brackets ? text + 1 : text;
    size_t length = strspn(start, has_brackets ? G_CSET_DIGITS "abcdefABCDEF:." : LETTERS_AND_DIGITS "-_.");
    const char *rest = start + length;
    if (length == 0)
        return NULL;
    if (has_brackets && *rest++ != ']')
        return NULL;

    guint64 number = 0;
    if (*rest && (*rest != ':' || !g_ascii_string_to_unsigned(rest + 1, DECIMAL, 1, G_MAXUINT16, &number, NULL)))
        return NULL;

    *port = number;
    if (start[length - 1] == '.')
        length--;
    return g_ascii_strdown(start, (gssize)length);
}

/* Writing */

void head_write(const Head *head, GString *output) {
    const char *version = head->is_old ? "HTTP/1.0" : "HTTP/1.1";
    if (head->method)
        g_string_append_printf(output, "%s %s %s" CRLF, head->method, head->target, version);
    else
        g_string_append_printf(output, "%s %u %s" CRLF, version, head->status, head->reason);

    for (guint i = 0; i < head->fields->len; i++) {
        const Field *field = &g_array_index(head->fields, Field, i);
        g_string_append_printf(output, "%s: %s" CRLF, field->name, field->value);
    }
    g_string_append(output, CRLF);
}

/* Fields */

/* The field at this index if it has the name, or else NULL. */
static const Field *field_if_named(const Head *head, guint index, const char *name) {
    const Field *field = &g_array_index(head->fields, Field, index);
    return g_ascii_strcasecmp(field->name, name) == 0 ? field : NULL;
}

guint head_count(const Head *head, const char *name) {
    guint count = 0;
    for (guint i = 0; i < head->fields->len; i++)
        if (field_if_named(head, i, name))
            count++;
    return count;
}

const char *head_value(const Head *head, const char *name) {
    if (head_count(head, name) != 1)
        return NULL;

    for (guint i = 0;; i++) {
        const Field *field = field_if_named(head, i, name);
        if (field)
            return field->value;
    }
}

bool head_lists(const Head *head, const char *name, const char *token) {
    for (guint i = 0; i < head->fields->len; i++) {
        const Field *field = field_if_named(head, i, name);
        if (!field)
            continue;

        g_auto(GStrv) members = g_strsplit(field->value, ",", -1);
        for (char **member = members; *member; member++)
            if (g_ascii_strcasecmp(g_strstrip(*member), token) == 0)
                return true;
    }
    return false;
}

void head_remove(Head *head, const char *name) {
    for (guint i = head->fields->len; i > 0; i--)
        if (field_if_named(head, i - 1, name))
            g_array_remove_index(head->fields, i - 1);
}

void head_set(Head *head, const char *name, const char *value) {
    head_remove(head, name);
    Field field = {g_strdup(name), g_strdup(value)};
    g_array_append_val(head->fields, field);
}
