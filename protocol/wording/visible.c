/* Makes text from a run safe to show: nothing in it is obeyed, and nothing in it can be overlooked. */
#include "protocol/wording/words.h"

#include "base/path.h"
#include "base/places.h"

#include <string.h>

enum {
    MAX_MARKS = 4, /* on one letter; a taller stack would be drawn over other lines */
    TARGET_LENGTH = 120,
};

/* What a shell takes literally in any place. */
#define SHELL_PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-@:,="

/* Unicode counts the Hangul fillers and the empty Braille cell as letters or symbols, yet they are drawn as nothing. */
static bool is_blank_letter(gunichar character) {
    static const gunichar blank_letters[] = {0x115f, 0x1160, 0x2800, 0x3164, 0xffa0};
    for (size_t i = 0; i < G_N_ELEMENTS(blank_letters); i++)
        if (character == blank_letters[i])
            return true;
    return false;
}

static bool is_hidden(gunichar character) {
    switch (g_unichar_type(character)) {
    case G_UNICODE_CONTROL:
    case G_UNICODE_FORMAT:
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
        return true;
    case G_UNICODE_SPACE_SEPARATOR:
        return character != ' ';
    default:
        return is_blank_letter(character);
    }
}

/* Whether what g_utf8_get_char_validated() returned is a stray byte or an ASCII control. */
static bool is_shown_as_byte(gunichar character) {
    if (!g_unichar_validate(character))
        return true;
    return character < 0x80 && is_hidden(character);
}

static void append_code_point(GString *shown, gunichar character) {
    if (character > 0xffff)
        g_string_append_printf(shown, "\\U%08x", character);
    else
        g_string_append_printf(shown, "\\u%04x", character);
}

char *words_visible(const char *text) {
    GString *shown = g_string_new("");
    int marks_in_a_row = 0;

    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (is_shown_as_byte(character)) {
            g_string_append_printf(shown, "\\x%02x", (guchar)*text);
            text++;
            continue;
        }

        if (g_unichar_ismark(character))
            marks_in_a_row++;
        else
            marks_in_a_row = 0;

        if (is_hidden(character) || marks_in_a_row > MAX_MARKS)
            append_code_point(shown, character);
        else
            g_string_append_unichar(shown, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(shown, FALSE);
}

static char *abbreviate_home(const char *path) {
    const char *home = places_home();
    if (g_str_equal(home, "/"))
        return g_strdup(path);
    if (!path_within(path, home))
        return g_strdup(path);

    return g_strconcat("~", path + strlen(home), NULL);
}

/* A space at the end, or beside another, could pass for the end of a path. */
static bool is_misleading_space(const char *text, size_t index) {
    if (text[index] != ' ')
        return false;
    if (text[index + 1] == ' ' || text[index + 1] == '\0')
        return true;
    return index > 0 && text[index - 1] == ' ';
}

char *words_whole(const char *target) {
    g_autofree char *abbreviated = abbreviate_home(target);
    g_autofree char *visible = words_visible(abbreviated);

    GString *shown = g_string_new("");
    for (size_t i = 0; visible[i]; i++) {
        if (is_misleading_space(visible, i))
            g_string_append(shown, "␣");
        else
            g_string_append_c(shown, visible[i]);
    }
    return g_string_free(shown, FALSE);
}

static char *cut_in_middle(const char *shown, int most) {
    glong length = g_utf8_strlen(shown, -1);
    if (length <= most)
        return g_strdup(shown);

    g_autofree char *head = g_utf8_substring(shown, 0, most / 2);
    const char *tail = g_utf8_offset_to_pointer(shown, length - most / 2);
    return g_strconcat(head, "…", tail, NULL);
}

char *words_brief(const char *target, int most) {
    g_autofree char *shown = words_whole(target);
    return cut_in_middle(shown, most);
}

/* A row of blanks could carry the rest onto a line of its own, where it would pass for askfirst's. */
char *words_quoted(const char *text, int most) {
    g_autofree char *visible = words_visible(text);
    g_autoptr(GString) shown = g_string_new("");
    for (const char *at = visible; *at; at++) {
        if (at[0] != ' ' || at[1] != ' ')
            g_string_append_c(shown, *at);
    }
    return cut_in_middle(shown->str, most);
}

char *words_target(const char *target) {
    return words_brief(target, TARGET_LENGTH);
}

static bool needs_quotes(const char *text) {
    if (text[0] == '\0')
        return true;
    return strspn(text, SHELL_PLAIN) < strlen(text);
}

/* Inside $'…', a shell reads the escapes of words_visible() back. */
static char *quote_with_escapes(const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);

    g_autofree char *inner = words_visible(escaped->str);
    return g_strconcat("$'", inner, "'", NULL);
}

char *words_shell(const char *text) {
    if (!needs_quotes(text))
        return g_strdup(text);

    g_autofree char *shown = words_visible(text);
    if (g_str_equal(shown, text))
        return g_shell_quote(text);
    return quote_with_escapes(text);
}

GStrv words_lines(const char *text) {
    g_autofree char *spaced = g_strdelimit(g_strdup(text), "\t", ' ');
    if (g_str_has_suffix(spaced, "\n"))
        spaced[strlen(spaced) - 1] = '\0';

    GStrv lines = g_strsplit(spaced, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = words_visible(raw);
    }
    return lines;
}
