#include "ui/cli/duration.h"

#include <string.h>

static char *start_of_day(GDateTime *now, int days_ago) {
    g_autoptr(GDateTime) day = g_date_time_add_days(now, -days_ago);
    return g_date_time_format(day, "%FT00:00:00");
}

/* Fills in what the text leaves out, since GLib reads only a whole date and time. */
static char *complete_date(const char *text, GDateTime *now) {
    if (g_ascii_strcasecmp(text, "today") == 0)
        return start_of_day(now, 0);
    if (g_ascii_strcasecmp(text, "yesterday") == 0)
        return start_of_day(now, 1);

    if (strlen(text) == strlen("2025-03-01"))
        return g_strconcat(text, "T00:00:00", NULL);
    if (strlen(text) == strlen("2025-03-01 14:30"))
        return g_strconcat(text, ":00", NULL);
    return g_strdup(text);
}

static gint64 unix_microseconds(GDateTime *time) {
    return g_date_time_to_unix(time) * G_TIME_SPAN_SECOND + g_date_time_get_microsecond(time);
}

bool moment_parse(const char *text, GDateTime *now, gint64 *moment, GError **error) {
    g_autofree char *complete = complete_date(text, now);
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(complete, g_date_time_get_timezone(now));
    if (date) {
        *moment = unix_microseconds(date);
        return true;
    }

    GTimeSpan span;
    if (!duration_parse(text, &span, NULL))
        return fail(error, "bad time '%s': give one like 2h, 7d, today, yesterday, 2025-03-01 or '2025-03-01 14:30'",
                    text);

    *moment = unix_microseconds(now) - span;
    return true;
}
