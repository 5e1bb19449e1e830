#include "broker/tty/escapes.h"

enum { ESCAPE = 033, LARGEST_PARAMETER = 9999 };

static bool is_screen_mode(unsigned mode) {
    return mode == 47 || mode == 1047 || mode == 1049;
}

static void feed_control(Escapes *escapes, guint8 byte) {
    ControlSequence *control = &escapes->control;
    if (g_ascii_isdigit(byte)) {
        control->parameter = MIN(control->parameter * 10 + byte - '0', LARGEST_PARAMETER);
        return;
    }

    if (byte == '?')
        control->is_private = true;
    if (is_screen_mode(control->parameter))
        control->names_screen = true;
    control->parameter = 0;

    bool is_final = byte >= '@';
    if (!is_final)
        return;

    /* 'h' sets the modes that the sequence names, and 'l' resets them. */
    if (control->is_private && control->names_screen && (byte == 'h' || byte == 'l'))
        escapes->is_alternate = byte == 'h';
    escapes->state = ESCAPES_TEXT;
}

static void feed_escape(Escapes *escapes, guint8 byte) {
    if (byte == '[') {
        escapes->state = ESCAPES_CONTROL;
        escapes->control = (ControlSequence){0};
        return;
    }

    /* ESC c resets the whole terminal. */
    if (byte == 'c')
        escapes->is_alternate = false;
    escapes->state = ESCAPES_TEXT;
}

static void feed_text(Escapes *escapes, guint8 byte) {
    if (escapes->is_alternate)
        return;

    if (byte == '\n')
        escapes->is_mid_line = false;
    else if (byte >= ' ')
        escapes->is_mid_line = true;
}

void escapes_feed(Escapes *escapes, const guint8 *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == ESCAPE)
            escapes->state = ESCAPES_ESCAPE;
        else if (escapes->state == ESCAPES_CONTROL)
            feed_control(escapes, bytes[i]);
        else if (escapes->state == ESCAPES_ESCAPE)
            feed_escape(escapes, bytes[i]);
        else
            feed_text(escapes, bytes[i]);
    }
}
