#include "ui/terminal/input.h"

#include <string.h>
#include <sys/ttydefaults.h>

enum { ESCAPE = '\033', SHORTEST_PASTE = 8 };

/* Enter in its two spellings, Ctrl-C and Ctrl-Z. */
#define LINE_ENDS "\r\n\003\032"

static bool is_one_of(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte);
}

/* The second and third are how terminals spell it for a program that has asked for modified keys. */
static bool is_ctrl(char letter, const char *bytes, size_t size) {
    g_autofree char *text = g_strndup(bytes, size);
    g_autofree char *modified = g_strdup_printf("\033[27;5;%d~", letter);
    g_autofree char *kitty = g_strdup_printf("\033[%d;5u", letter);
    const char plain[] = {CTRL(letter), '\0'};

    return strlen(text) == size && g_strv_contains((const char *[]){plain, modified, kitty, NULL}, text);
}

/* Arrows and function keys begin with ESC [ too, but have neither a private marker nor one of these final bytes. */
static size_t control_report_length(const char *bytes, size_t size) {
    size_t final = 2;
    while (final < size && bytes[final] >= ' ' && bytes[final] < '@')
        final++;
    if (final == size)
        return 0;

    if (is_one_of(bytes[2], "<=>?") || is_one_of(bytes[final], "IORnt"))
        return final + 1;
    return 0;
}

/* A string ends with BEL or with ESC \. */
static size_t string_report_length(const char *bytes, size_t size) {
    for (size_t i = 2; i < size; i++) {
        if (bytes[i] == '\a')
            return i + 1;
        if (bytes[i] == '\\' && bytes[i - 1] == ESCAPE)
            return i + 1;
    }
    return 0;
}

/* The length of the whole report that `bytes` begin with, or 0. */
static size_t report_length(const char *bytes, size_t size) {
    if (size < 2 || bytes[0] != ESCAPE)
        return 0;
    if (bytes[1] == '[')
        return control_report_length(bytes, size);
    if (is_one_of(bytes[1], "P]_"))
        return string_report_length(bytes, size);
    return 0;
}

/* The last byte that is no part of a report, or NULL. */
static const char *find_last_key(const char *bytes, size_t size) {
    const char *last = NULL;
    size_t at = 0;

    while (at < size) {
        size_t length = report_length(bytes + at, size - at);
        if (length > 0) {
            at += length;
        } else {
            last = bytes + at;
            at++;
        }
    }
    return last;
}

InputKind input_classify(const char *bytes, size_t size) {
    if (size == 1 && bytes[0] == ESCAPE)
        return INPUT_ESCAPE;
    if (is_ctrl('y', bytes, size))
        return INPUT_CONFIRM;
    if (is_ctrl('n', bytes, size))
        return INPUT_NOTE;

    const char *last = find_last_key(bytes, size);
    if (!last)
        return INPUT_REPORTS;
    if (is_one_of(*last, LINE_ENDS))
        return INPUT_LINE_END;
    if (size >= SHORTEST_PASTE && g_ascii_isgraph(*last) && !memchr(bytes, ESCAPE, size))
        return INPUT_PASTE;

    return INPUT_TEXT;
}

/* The length of the report, the special key or the bracket of a paste that `bytes` begin with. */
static size_t escape_length(const char *bytes, size_t size) {
    size_t report = report_length(bytes, size);
    if (report > 0)
        return report;
    if (size < 3 || !is_one_of(bytes[1], "[O"))
        return MIN(size, 2);

    size_t final = 2;
    while (final < size - 1 && bytes[final] < '@')
        final++;
    return final + 1;
}

static void apply_key(char key, char *line, size_t room) {
    size_t length = strlen(line);
    if (key == CERASE || key == '\b') {
        char *last = g_utf8_find_prev_char(line, line + length);
        *(last ? last : line) = '\0';
    } else if (key == CKILL) {
        line[0] = '\0';
    } else if ((!g_ascii_iscntrl(key) || g_ascii_isspace(key)) && length + 1 < room) {
        line[length] = g_ascii_isspace(key) ? (char)' ' : key;
        line[length + 1] = '\0';
    }
}

void input_edit_line(const char *bytes, size_t size, char *line, size_t room) {
    size_t at = 0;
    while (at < size) {
        if (bytes[at] == ESCAPE)
            at += escape_length(bytes + at, size - at);
        else
            apply_key(bytes[at++], line, room);
    }
}
