#include "ui/gtk/times.h"

char *times_span(GTimeSpan span) {
    static const struct {
        GTimeSpan length;
        const char *name;
    } units[] = {
        {G_TIME_SPAN_DAY, "day"},
        {G_TIME_SPAN_HOUR, "hour"},
        {G_TIME_SPAN_MINUTE, "minute"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        int count = (int)(span / units[i].length);
        if (count > 0)
            return g_strdup_printf("%d %s%s", count, units[i].name, count > 1 ? "s" : "");
    }
    return g_strdup("less than a minute");
}

char *times_ago(gint64 time) {
    GTimeSpan age = g_get_real_time() - time;
    if (age < G_TIME_SPAN_MINUTE)
        return g_strdup("just now");

    g_autofree char *span = times_span(age);
    return g_strconcat(span, " ago", NULL);
}

static char *format_local(gint64 time, const char *pattern) {
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time / G_TIME_SPAN_SECOND);
    if (!local)
        return g_strdup("");
    return g_date_time_format(local, pattern);
}

static char *format_date(gint64 time) {
    return format_local(time, "%-d %B %Y");
}

char *times_day(gint64 time) {
    gint64 now = g_get_real_time();
    g_autofree char *today = format_date(now);
    g_autofree char *yesterday = format_date(now - G_TIME_SPAN_DAY);
    g_autofree char *day = format_date(time);

    if (g_str_equal(day, today))
        return g_strdup("Today");
    if (g_str_equal(day, yesterday))
        return g_strdup("Yesterday");
    return g_steal_pointer(&day);
}

char *times_clock(gint64 time) {
    return format_local(time, "%R");
}
