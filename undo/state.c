#include "undo/state.h"

#include "base/path.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define NANOSECONDS(time) ((time).tv_sec * G_GINT64_CONSTANT(1000000000) + (time).tv_nsec)
#define SPREAD G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)

void state_clear(State *state) {
    g_free(state->link);
    *state = (State){0};
}

State state_read(int directory, const char *name, gint64 *changed) {
    struct statx st = {0};
    if (directory < 0 ||
        statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &st) < 0)
        return (State){0};
    State state = {.mode = st.stx_mode, .size = st.stx_size, .modified = NANOSECONDS(st.stx_mtime)};
    state.identity =
        ((st.stx_ino * SPREAD + NANOSECONDS(st.stx_btime)) * SPREAD + st.stx_dev_major) * SPREAD + st.stx_dev_minor;
    if (changed)
        *changed = NANOSECONDS(st.stx_ctime);
    if (S_ISLNK(state.mode)) {
        char text[PATH_MAX];
        path_read_link(directory, name, text);
        state.link = g_strdup(text);
    }
    return state;
}

bool state_equal(const State *one, const State *other) {
    if (one->mode != other->mode || one->mode == STATE_UNKNOWN)
        return false;
    if (S_ISLNK(one->mode))
        return g_strcmp0(one->link, other->link) == 0;
    return !S_ISREG(one->mode) || (one->size == other->size && one->modified == other->modified);
}

void state_format(GString *text, const char *path, const State *state) {
    g_string_append_printf(
        text, "%o %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s%c%s%c",
        state->mode, state->size, state->modified, state->identity, state->blob, path, '\0', state->link ?: "", '\0');
}

bool state_parse_file(int directory, const char *name, void (*func)(const char *path, State *state, void *data),
                      void *data) {
    g_autoptr(GBytes) bytes = tree_read_file(directory, name, O_NOFOLLOW, G_MAXINT);
    size_t size = 0;
    char *at = bytes ? (char *)g_bytes_get_data(bytes, &size) : NULL;
    for (const char *end = at + size, *link; size && (link = at + strlen(at) + 1) < end && link + strlen(link) < end;) {
        State state = {.mode = strtoul(at, &at, 8)};
        state.size = strtoull(at, &at, 10);
        state.modified = strtoll(at, &at, 10);
        state.identity = strtoull(at, &at, 10);
        state.blob = strtoull(at, &at, 10);
        state.link = link[0] ? g_strdup(link) : NULL;
        func(at + (*at == ' '), &state, data);
        if ((at = (char *)link + strlen(link) + 1) == end)
            break;
    }
    return bytes != NULL;
}
