/* A request as lines of text, for `run` and `watch`. */
#pragma once

#include "ui/terminal/keys.h"

#include <sys/ioctl.h>

/* A terminal's size, with the usual one in place of what it does not report. */
struct winsize card_screen_size(struct winsize reported);

/*
 * The lines, with SGR codes and no newline. They fit the screen and leave a row free; the least important are dropped
 * for that. The last say what `keys` expects now. `waiting` counts the requests behind this one.
 */
GStrv card_lines(const Request *request, const Keys *keys, guint waiting, struct winsize screen);
