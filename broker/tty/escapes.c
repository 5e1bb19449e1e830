#include "broker/tty/escapes.h"

enum { ESCAPE = 033, LARGEST_MODE = 9999 };

static void feed_control(Escapes *escapes, guint8 byte) {
    if (g_ascii_isdigit(byte)) {
        escapes->number = MIN(escapes->number * 10 + byte - '0', LARGEST_MODE);
        return;
    }
    escapes->is_private = escapes->is_private || byte == '?';
    escapes->names_screen =
        escapes->names_screen || escapes->number == 47 || escapes->number == 1047 || escapes->number == 1049;
    escapes->number = 0;
    if (byte < '@')
        return;
    if (escapes->is_private && escapes->names_screen && (byte == 'h' || byte == 'l'))
        escapes->is_alternate = byte == 'h';
    escapes->state = ESCAPES_TEXT;
}

void escapes_feed(Escapes *escapes, const guint8 *bytes, size_t size) {
    for (const guint8 *at = bytes; at < bytes + size; at++) {
        if (*at == ESCAPE) {
            *escapes =
                (Escapes){.is_alternate = escapes->is_alternate, .in_line = escapes->in_line, .state = ESCAPES_ESCAPE};
        } else if (escapes->state == ESCAPES_CONTROL) {
            feed_control(escapes, *at);
        } else if (escapes->state == ESCAPES_ESCAPE) {
            escapes->is_alternate = escapes->is_alternate && *at != 'c';
            escapes->state = *at == '[' ? ESCAPES_CONTROL : ESCAPES_TEXT;
        } else if (*at == '\n' || *at >= ' ') {
            escapes->in_line = *at != '\n';
        }
    }
}
