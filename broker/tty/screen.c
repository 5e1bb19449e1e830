#include "broker/tty/screen.h"

#include <string.h>
#include <termios.h>

/* Ends any sequence that the run left open, and selects the usual character set. */
#define RESET "\030\033\\\017\033(B"
#define DIM "\033[0;2m"
#define PLAIN "\033[0m"

void screen_init(Screen *screen, int user, int master, void (*on_progress)(void *data), void *data) {
    *screen = (Screen){.master = master, .held = g_byte_array_new(), .deferred = g_string_new("")};
    queue_init(&screen->queue, user, on_progress, data);
}

ScreenUse screen_use(const Screen *screen) {
    if (screen->escapes.is_alternate)
        return SCREEN_ALTERNATE;
    if (screen->escapes.is_mid_line)
        return SCREEN_DRAWN;

    /* A program that reads single keys is taken to move the cursor too. */
    struct termios modes;
    if (tcgetattr(screen->master, &modes) < 0 || !(modes.c_lflag & ICANON))
        return SCREEN_DRAWN;

    return SCREEN_LINES;
}

bool screen_is_drained(const Screen *screen) {
    return screen->queue.bytes->len == 0;
}

void screen_print(Screen *screen, const char *text) {
    queue_add(&screen->queue, text, strlen(text));
}

static void print_deferred(Screen *screen) {
    if (screen->deferred->len == 0)
        return;

    screen_print(screen, RESET);
    if (screen->escapes.is_mid_line || screen->escapes.is_alternate)
        screen_print(screen, "\r\n");
    screen->escapes.is_mid_line = false;

    screen_print(screen, screen->deferred->str);
    g_string_truncate(screen->deferred, 0);
}

static void print_deferred_between_lines(Screen *screen) {
    if (screen->deferred->len == 0 || screen->is_holding)
        return;

    if (screen->escapes.state == ESCAPES_TEXT && screen_use(screen) == SCREEN_LINES)
        print_deferred(screen);
}

/* Shows output for as long as the run stays on the alternate screen, and returns how much that was. */
static size_t show_while_alternate(Screen *screen, const guint8 *bytes, size_t size) {
    size_t shown = 0;
    while (shown < size && screen->escapes.is_alternate) {
        escapes_feed(&screen->escapes, bytes + shown, 1);
        shown++;
    }

    queue_add(&screen->queue, bytes, shown);
    return shown;
}

void screen_add_output(Screen *screen, const guint8 *bytes, size_t size) {
    if (size == 0)
        return;
    if (screen->is_holding) {
        g_byte_array_append(screen->held, bytes, size);
        return;
    }

    /* Deferred lines go right after the switch of screens, since the same read may end with a shell's next prompt. */
    size_t shown = 0;
    if (screen->deferred->len > 0 && screen->escapes.is_alternate) {
        shown = show_while_alternate(screen, bytes, size);
        if (!screen->escapes.is_alternate)
            print_deferred(screen);
    }

    escapes_feed(&screen->escapes, bytes + shown, size - shown);
    queue_add(&screen->queue, bytes + shown, size - shown);
    print_deferred_between_lines(screen);
}

void screen_hold(Screen *screen) {
    screen->is_holding = true;
}

void screen_resume(Screen *screen) {
    screen->is_holding = false;
    print_deferred_between_lines(screen);

    screen_add_output(screen, screen->held->data, screen->held->len);
    g_byte_array_set_size(screen->held, 0);
}

void screen_leave_line(Screen *screen, const char *text) {
    g_string_append_printf(screen->deferred, DIM "askfirst: %s" PLAIN "\r\n", text);
    print_deferred_between_lines(screen);
}

void screen_flush(Screen *screen) {
    print_deferred(screen);
    queue_flush(&screen->queue);
}
