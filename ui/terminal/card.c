#include "ui/terminal/card.h"

#include "protocol/protocol.h"
#include "protocol/wording/words.h"

#include <string.h>

enum { MARGIN = 2, NARROWEST = 10 };

#define QUIET (500 * G_TIME_SPAN_MILLISECOND)
#define PLAIN "\033[0m"
#define BOLD "\033[0;1m"
#define WARNING "\033[0;1;31m"
#define BAR "\033[0;33m┃" PLAIN " "

typedef enum { ALWAYS_OFFERED, UNLESS_URL, IN_PROJECT } Offer;

static const struct {
    char key;
    Offer offer;
    const char *label; /* NULL: not shown */
    CardAnswer answer;
} choices[] = {
    {'y', ALWAYS_OFFERED, "Allow", {"allow", "run", "Allowed"}},
    {'o', UNLESS_URL, "Once", {"allow", "once", "Allowed once"}},
    {'p', IN_PROJECT, "Always in this project", {"allow", "project", "Allowed in this project"}},
    {'a', UNLESS_URL, "Always", {"allow", "always", "Always allowed"}},
    {'n', ALWAYS_OFFERED, "Deny", {"deny", "run", "Denied"}},
    {'\033', ALWAYS_OFFERED, NULL, {"deny", "once", "Dismissed"}},
};

static bool is_url(GVariant *request) {
    return g_strcmp0(field_get(request, "kind"), kind_name(KIND_URL)) == 0;
}

static bool is_offered(Offer offer, GVariant *request) {
    return offer == ALWAYS_OFFERED || (!is_url(request) && (offer == UNLESS_URL || field_get(request, "project")));
}

/* Breaks at the last `gap` that fits, or else anywhere. */
static void add_wrapped(GPtrArray *lines, const char *style, const char *text, const char *gap, guint width) {
    while (*text) {
        const char *end = text, *last_gap = NULL;
        for (guint used = 0; *end && (used += 1 + g_unichar_iswide(g_utf8_get_char(end))) <= width;
             end = g_utf8_next_char(end))
            last_gap = g_str_has_prefix(end, gap) ? end : last_gap;
        if (*end && last_gap > text + (end - text) / 3)
            end = last_gap;
        g_ptr_array_add(lines, g_strdup_printf(BAR "%s%.*s" PLAIN, style, (int)(end - text), text));
        text = end + strspn(end, " ");
    }
}

static void add_detail(GPtrArray *lines, const char *label, const char *value, guint width) {
    g_autofree char *shown = value ? words_target(value) : NULL;
    g_autofree char *text = g_strconcat(label, shown, NULL);
    if (value)
        add_wrapped(lines, PLAIN, text, " ", width);
}

static void add_keys(GPtrArray *lines, GVariant *request, guint waiting, guint width) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i].label && is_offered(choices[i].offer, request))
            g_string_append_printf(text, "%s[%c] %s", text->len ? "  " : "", choices[i].key, choices[i].label);
    if (waiting)
        g_string_append_printf(text, "  (%u more)", waiting);
    add_wrapped(lines, BOLD, text->str, "  ", width);
}

GStrv card_lines(GVariant *request, guint waiting, guint columns, guint rows) {
    guint width = MAX(columns, NARROWEST) - MARGIN - 1;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free), *keys = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *summary = g_strconcat("askfirst: ", field_get(request, "summary"), NULL);
    add_wrapped(lines, BOLD, summary, " ", width);
    add_wrapped(lines, WARNING, field_get(request, "warning") ?: "", " ", width);
    add_detail(lines, "", is_url(request) ? field_get(request, "target") : NULL, width);
    add_detail(lines, "Program: ", field_get(request, "program"), width);
    add_detail(lines, "Project: ", field_get(request, "project"), width);
    add_keys(keys, request, waiting, width);
    if (lines->len + keys->len > rows)
        g_ptr_array_set_size(lines, MAX((int)rows - (int)keys->len, 1));
    g_ptr_array_extend_and_steal(lines, keys);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

void card_keys_reset(CardKeys *keys) {
    keys->quiet_since = g_get_monotonic_time();
}

/* A terminal's own replies, which a run can provoke, are escape sequences, and so never come alone. */
const CardAnswer *card_keys_feed(CardKeys *keys, GVariant *request, const char *bytes, size_t size) {
    bool counts = g_get_monotonic_time() - keys->quiet_since >= QUIET && (size == 1 || (size == 2 && bytes[1] == '\r'));
    card_keys_reset(keys);
    for (size_t i = 0; counts && i < G_N_ELEMENTS(choices); i++)
        if (choices[i].key == g_ascii_tolower(bytes[0]) && is_offered(choices[i].offer, request))
            return &choices[i].answer;
    return NULL;
}

GVariant *card_answer_arguments(GVariant *request, const CardAnswer *answer) {
    return g_variant_new_parsed("(%s, %s, %s, {'by': <'terminal'>})", field_get(request, "id"), answer->verdict,
                                answer->scope);
}
