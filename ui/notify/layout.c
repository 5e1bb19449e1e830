#include "ui/notify/layout.h"

#define WORD_JOINER "\u2060"

enum { GNOME_SUMMARY_LENGTH = 46 }; /* what it shows for certain, on its one line */

/* These servers have actions but draw no buttons. No capability tells that. */
static const struct {
    const char *name;
    const char *way_to_dialog;
} buttonless_servers[] = {
    {"mako", "Click to answer."},
    {"dunst", "Middle-click to answer."},
};

/* NULL for a server that draws buttons. */
static const char *way_to_dialog(const char *server) {
    for (size_t i = 0; i < G_N_ELEMENTS(buttonless_servers); i++)
        if (g_strcmp0(server, buttonless_servers[i].name) == 0)
            return buttonless_servers[i].way_to_dialog;
    return NULL;
}

static void add_line(GString *body, const char *line) {
    if (!line)
        return;

    if (body->len > 0)
        g_string_append_c(body, '\n');
    g_string_append(body, line);
}

/* The last words of a summary that may be cut, since they name the target; or NULL. */
static char *end_of_long_summary(const char *summary) {
    if (g_utf8_strlen(summary, -1) <= GNOME_SUMMARY_LENGTH)
        return NULL;

    const char *cut = g_utf8_offset_to_pointer(summary, GNOME_SUMMARY_LENGTH);
    const char *space = g_strrstr_len(summary, cut - summary, " ");
    return g_strconcat("…", space ? space + 1 : cut, NULL);
}

char *layout_without_links(const char *text, const char *server) {
    if (g_strcmp0(server, "gnome-shell") != 0)
        return g_strdup(text);

    /* GNOME knows an address by "://", "www." or ".com/". A word joiner, which has no width, breaks each of them. */
    g_autoptr(GRegex) signs = g_regex_new(":(?=//)|www\\d*(?=\\.)|\\.(?=[a-z]{2,4}/)", G_REGEX_CASELESS, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_regex_replace(signs, valid, -1, 0, "\\0" WORD_JOINER, 0, NULL);
}

/* Servers cut off the end, so where there are no buttons, the way to answer comes first. */
char *layout_body(const BodyParts *parts, const char *server) {
    const char *way = way_to_dialog(server);
    bool has_buttons = parts->has_actions && !way;
    bool needs_command = !has_buttons && !parts->has_dialog;

    bool is_gnome = g_strcmp0(server, "gnome-shell") == 0;
    g_autofree char *summary_end = is_gnome ? end_of_long_summary(parts->summary) : NULL;

    g_autoptr(GString) body = g_string_new("");
    add_line(body, summary_end);
    add_line(body, parts->complaint);
    add_line(body, needs_command ? parts->command : way);
    add_line(body, parts->facts);
    if (!needs_command)
        add_line(body, parts->command);

    /* GNOME puts a space in place of each line break, which would run one fact into the next. */
    if (is_gnome)
        g_string_replace(body, "\n", "  •  ", 0);
    return layout_without_links(body->str, server);
}
