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

/* GLib reads only a whole date and time. */
static char *complete_date(const char *text, GDateTime *now) {
    bool is_yesterday = g_ascii_strcasecmp(text, "yesterday") == 0;
    if (is_yesterday || g_ascii_strcasecmp(text, "today") == 0) {
        g_autoptr(GDateTime) day = g_date_time_add_days(now, -is_yesterday);
        return g_date_time_format(day, "%FT00:00:00");
    }
    bool is_day = strlen(text) == strlen("2025-03-01");
    bool is_minute = strlen(text) == strlen("2025-03-01 14:30");
    return g_strconcat(text, is_day ? "T00:00:00" : is_minute ? ":00" : "", NULL);
}

static gint64 microseconds(GDateTime *time) {
    return g_date_time_to_unix(time) * G_TIME_SPAN_SECOND + g_date_time_get_microsecond(time);
}

bool moment_parse(const char *text, GDateTime *now, gint64 *moment, GError **error) {
    g_autofree char *complete = complete_date(text, now);
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(complete, g_date_time_get_timezone(now));
    GTimeSpan span = 0;
    if (!date && !duration_parse(text, &span, NULL))
        return fail(error, "bad time '%s': give one like 2h, 7d, today, yesterday, 2025-03-01 or '2025-03-01 14:30'",
                    text);
    *moment = microseconds(date ?: now) - span;
    return true;
}
