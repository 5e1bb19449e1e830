#include "base/duration.h"

#define LONGEST_DURATION (G_TIME_SPAN_DAY * 365 * 100)

/* 0 for a letter that is no unit. */
static GTimeSpan unit_of_letter(char letter) {
    switch (letter) {
    case 's':
        return G_TIME_SPAN_SECOND;
    case 'm':
        return G_TIME_SPAN_MINUTE;
    case 'h':
        return G_TIME_SPAN_HOUR;
    case 'd':
        return G_TIME_SPAN_DAY;
    case 'w':
        return 7 * G_TIME_SPAN_DAY;
    default:
        return 0;
    }
}

bool duration_parse(const char *text, GTimeSpan *span, GError **error) {
    GTimeSpan total = 0;
    const char *part = text;
    do {
        char *letter;
        gint64 count = g_ascii_strtoll(part, &letter, 10);
        GTimeSpan unit = unit_of_letter(*letter);

        /* g_ascii_strtoll() would also take a sign or a blank. */
        if (!g_ascii_isdigit(part[0]) || unit == 0)
            return fail(error, "bad duration '%s': give a number and s, m, h, d or w, as in 30m", text);
        if (count > (LONGEST_DURATION - total) / unit)
            return fail(error, "the duration '%s' is longer than 100 years", text);

        total += count * unit;
        part = letter + 1;
    } while (part[0] != '\0');

    if (total == 0)
        return fail(error, "the duration '%s' is zero", text);

    *span = total;
    return true;
}
