#include "ui/gtk/details.h"

#include "protocol/wording/words.h"

enum { PATH_LENGTH = 60 };

void details_add(GString *details, const char *label, const char *text) {
    if (details->len > 0)
        g_string_append(details, " · ");
    g_string_append(details, label);
    g_string_append(details, text);
}

void details_add_path(GString *details, const char *label, const char *path) {
    if (!path)
        return;

    g_autofree char *shown = words_brief(path, PATH_LENGTH);
    details_add(details, label, shown);
}

void details_add_count(GString *details, gint64 count, const char *noun) {
    if (count <= 0)
        return;

    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " %s%s", count, noun, count == 1 ? "" : "s");
    details_add(details, "", text);
}
