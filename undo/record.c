#include "undo/record.h"

#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

void record_format(GString *text, const char *path, const State *state) {
    g_string_append_printf(text,
                           "%o %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " ",
                           state->mode, state->size, state->modified, state->identity, state->blob);

    g_string_append(text, path);
    g_string_append_c(text, '\0');

    if (state->link)
        g_string_append(text, state->link);
    g_string_append_c(text, '\0');
}

/* Takes the next string that ends in a NUL before `end`, and moves `position` past it. NULL if there is none. */
static const char *take_string(const char **position, const char *end) {
    const char *start = *position;
    const char *nul = memchr(start, '\0', end - start);
    if (!nul)
        return NULL;

    *position = nul + 1;
    return start;
}

/* Reads the numbers of a record into `state`, and returns the path that follows them. */
static const char *parse_numbers(const char *text, State *state) {
    char *rest;
    state->mode = strtoul(text, &rest, 8);
    state->size = strtoull(rest, &rest, 10);
    state->modified = strtoll(rest, &rest, 10);
    state->identity = strtoull(rest, &rest, 10);
    state->blob = strtoull(rest, &rest, 10);

    return *rest == ' ' ? rest + 1 : rest;
}

void records_parse(const char *text, size_t size, RecordFunc func, void *data) {
    if (size == 0)
        return;

    const char *position = text;
    const char *end = text + size;
    while (position < end) {
        const char *numbers_and_path = take_string(&position, end);
        const char *link = take_string(&position, end);
        if (!numbers_and_path || !link)
            return;

        State state = {.link = link[0] ? g_strdup(link) : NULL};
        const char *path = parse_numbers(numbers_and_path, &state);
        func(path, &state, data);
    }
}

bool records_read(int directory, const char *name, RecordFunc func, void *data) {
    g_autoptr(GBytes) bytes = tree_read_file(directory, name, O_NOFOLLOW, G_MAXINT);
    if (!bytes)
        return false;

    records_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), func, data);
    return true;
}
