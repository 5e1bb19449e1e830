#include "ui/terminal/input.h"

#include <string.h>

enum { ESCAPE = '\033', SHORTEST_PASTE = 8 };

/* Enter in its two spellings, Ctrl-C and Ctrl-Z. */
#define LINE_ENDS "\r\n\003\032"

static bool is_one_of(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte);
}

/* The second and third are how terminals spell it for a program that has asked for modified keys. */
static bool is_ctrl_y(const char *bytes, size_t size) {
    static const char *const spellings[] = {"\031", "\033[27;5;121~", "\033[121;5u"};

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (size == strlen(spellings[i]) && memcmp(bytes, spellings[i], size) == 0)
            return true;
    return false;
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
    if (is_ctrl_y(bytes, size))
        return INPUT_CONFIRM;

    const char *last = find_last_key(bytes, size);
    if (!last)
        return INPUT_REPORTS;
    if (is_one_of(*last, LINE_ENDS))
        return INPUT_LINE_END;
    if (size >= SHORTEST_PASTE && g_ascii_isgraph(*last) && !memchr(bytes, ESCAPE, size))
        return INPUT_PASTE;

    return INPUT_TEXT;
}
