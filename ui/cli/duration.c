#include "ui/cli/duration.h"

#include <string.h>

#define LONGEST (G_TIME_SPAN_DAY * 365 * 100)

bool duration_parse(const char *text, GTimeSpan *span, GError **error) {
    static const char letters[] = "smhdw";
    static const GTimeSpan units[] = {G_TIME_SPAN_SECOND, G_TIME_SPAN_MINUTE, G_TIME_SPAN_HOUR, G_TIME_SPAN_DAY,
                                      7 * G_TIME_SPAN_DAY};
    GTimeSpan total = 0;
    const char *at = text;
    do {
        char *end;
        gint64 count = g_ascii_strtoll(at, &end, 10);
        const char *letter = g_ascii_isdigit(*at) && *end ? strchr(letters, *end) : NULL;
        if (!letter)
            return fail(error, "bad duration '%s': give a number and s, m, h, d or w, as in 30m", text);
        if (count > (LONGEST - total) / units[letter - letters])
            return fail(error, "the duration '%s' is longer than 100 years", text);
        total += count * units[letter - letters];
        at = end + 1;
    } while (*at);

    if (total == 0)
        return fail(error, "the duration '%s' is zero", text);
    *span = total;
    return true;
}
