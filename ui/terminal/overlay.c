#include "ui/terminal/overlay.h"

#define CANCEL_SEQUENCE "\030"

/* Ends any sequence that the run left open, and whatever would hide or disguise the text. */
#define RESET CANCEL_SEQUENCE "\033\\\033[0m\017\033(B\033[?2026l"

/* Keys come as plain bytes, whatever keyboard protocol the run has asked for. */
#define PLAIN_KEYS "\033[>0u"
#define EARLIER_KEYS "\033[<u"

#define ENTER_ALTERNATE_SCREEN "\033[?1049h\033[0m\033[2J"
#define LEAVE_ALTERNATE_SCREEN "\033[?1049l"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define CURSOR_UP "\033[%uA"
#define CURSOR_TO_ROW "\033[%u;1H"
#define ERASE_BELOW "\r\033[J"

/*
 * Under line-by-line output the prompt is simply the next lines. A program that draws in place gets back exactly what
 * it had if the prompt uses the alternate screen. One that is on that screen already is drawn over.
 */
void overlay_open(Overlay *overlay, Relay *relay) {
    relay_borrow(relay);
    *overlay = (Overlay){.relay = relay, .use = relay_screen_use(relay)};

    switch (overlay->use) {
    case SCREEN_LINES:
        relay_print(relay, RESET);
        break;
    case SCREEN_DRAWN:
        relay_print(relay, CANCEL_SEQUENCE ENTER_ALTERNATE_SCREEN PLAIN_KEYS);
        break;
    case SCREEN_ALTERNATE:
        relay_print(relay, CANCEL_SEQUENCE SAVE_CURSOR PLAIN_KEYS);
        break;
    }
}

/* The row that is `distance` above the last, or else the first. */
static guint row_above_bottom(guint rows, guint distance) {
    return rows - MIN(distance, rows - 1);
}

static void append_erase_lines(GString *text, guint height) {
    if (height > 0)
        g_string_append_printf(text, CURSOR_UP, height);
    g_string_append(text, ERASE_BELOW);
}

static void append_as_next_lines(GString *text, GStrv lines, guint old_height) {
    append_erase_lines(text, old_height);

    for (guint i = 0; lines[i]; i++)
        g_string_append_printf(text, "%s\r\n", lines[i]);
}

/* One more row is erased than is needed, to set the prompt off from the program's screen. */
static void append_at_bottom(GString *text, GStrv lines, guint old_height, guint rows) {
    guint height = g_strv_length(lines);
    g_string_append_printf(text, CURSOR_TO_ROW ERASE_BELOW, row_above_bottom(rows, MAX(height, old_height)));

    for (guint i = 0; i < height; i++)
        g_string_append_printf(text, CURSOR_TO_ROW "%s", row_above_bottom(rows, height - 1 - i), lines[i]);
}

void overlay_draw(Overlay *overlay, GStrv lines, guint rows) {
    g_autoptr(GString) text = g_string_new(RESET);
    if (overlay->use == SCREEN_LINES)
        append_as_next_lines(text, lines, overlay->height);
    else
        append_at_bottom(text, lines, overlay->height, rows);

    overlay->height = g_strv_length(lines);
    relay_print(overlay->relay, text->str);
}

void overlay_close(Overlay *overlay, guint rows) {
    g_autoptr(GString) text = g_string_new("");

    switch (overlay->use) {
    case SCREEN_LINES:
        append_erase_lines(text, overlay->height);
        break;
    case SCREEN_DRAWN:
        g_string_append(text, EARLIER_KEYS LEAVE_ALTERNATE_SCREEN);
        break;
    case SCREEN_ALTERNATE:
        g_string_append_printf(text, EARLIER_KEYS CURSOR_TO_ROW ERASE_BELOW RESTORE_CURSOR,
                               row_above_bottom(rows, overlay->height));
        relay_redraw(overlay->relay);
        break;
    }

    overlay->height = 0;
    relay_print(overlay->relay, text->str);
    relay_give_back(overlay->relay);
}
