/* What is written to the user's terminal: the run's output, and askfirst's own lines where they disturb it least. */
#pragma once

#include "base/queue.h"
#include "broker/tty/escapes.h"

/* How the run uses the screen. */
typedef enum {
    SCREEN_LINES,     /* it prints line by line, and is at the start of one */
    SCREEN_DRAWN,     /* it draws in place on the main screen */
    SCREEN_ALTERNATE, /* it has the alternate screen */
} ScreenUse;

typedef struct {
    Queue queue;
    int master;        /* of the run's terminal, to learn its modes */
    Escapes escapes;   /* of the output that has been shown */
    bool is_holding;   /* the run's output back */
    GByteArray *held;  /* that output */
    GString *deferred; /* askfirst's lines that have not yet found a place */
} Screen;

/* `on_progress` is called from the main loop when the terminal has taken text that had to wait. */
void screen_init(Screen *screen, int user, int master, void (*on_progress)(void *data), void *data);

ScreenUse screen_use(const Screen *screen);

/* Whether the terminal has taken all that was written. */
bool screen_is_drained(const Screen *screen);

void screen_add_output(Screen *screen, const guint8 *bytes, size_t size);

/* Holds the run's output back until screen_resume(). Meanwhile, screen_print() writes in its place. */
void screen_hold(Screen *screen);
void screen_print(Screen *screen, const char *text);
void screen_resume(Screen *screen);

/*
 * Shows "askfirst: TEXT" where it stays and does not break the run's drawing: at once under line-by-line output, and
 * else when that begins, when the run leaves the alternate screen, or in screen_flush().
 */
void screen_leave_line(Screen *screen, const char *text);

/* Writes the deferred lines wherever the cursor is, and waits until the terminal has taken everything. */
void screen_flush(Screen *screen);
