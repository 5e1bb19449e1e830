/*
 * What one read from the user's terminal holds. Besides keys there are reports, which the terminal sends by itself: its
 * replies to a program's queries, and news of the focus and the mouse.
 */
#pragma once

#include "base/base.h"

typedef enum {
    INPUT_REPORTS,  /* nothing but reports */
    INPUT_ESCAPE,   /* the Escape key alone */
    INPUT_CONFIRM,  /* Ctrl-Y alone */
    INPUT_NOTE,     /* Ctrl-N alone */
    INPUT_LINE_END, /* keys, of which the last is Enter, Ctrl-C or Ctrl-Z */
    INPUT_PASTE,    /* more text than anybody types at once, with no blank at its end */
    INPUT_TEXT,     /* any other keys, and a report that is cut short */
} InputKind;

InputKind input_classify(const char *bytes, size_t size);

/* Applies the keys to a line of text that has `room` bytes. It knows Backspace and Ctrl-U, and skips other controls. */
void input_edit_line(const char *bytes, size_t size, char *line, size_t room);
