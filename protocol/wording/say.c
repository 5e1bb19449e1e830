/* Prints askfirst's own messages. */
#include "protocol/wording/words.h"

#include <stdio.h>
#include <termios.h>

/* A terminal that a run has put in raw mode does not go back to the first column by itself. */
static const char *line_ending(void) {
    struct termios modes;
    if (tcgetattr(STDERR_FILENO, &modes) < 0)
        return "\n";
    if (modes.c_oflag & OPOST)
        return "\n";
    return "\r\n";
}

void words_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shown = words_visible(message);
    fprintf(stderr, "askfirst: %s%s", shown, line_ending());
}
