#include "ui/gtk/times.h"

char *times_span(GTimeSpan span) {
    static const struct {
        GTimeSpan length;
        const char *name;
    } units[] = {{G_TIME_SPAN_DAY, "day"}, {G_TIME_SPAN_HOUR, "hour"}, {G_TIME_SPAN_MINUTE, "minute"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        int count = (int)(span / units[i].length);
        if (count > 0)
            return g_strdup_printf("%d %s%s", count, units[i].name, count > 1 ? "s" : "");
    }
    return g_strdup("less than a minute");
}

char *times_ago(gint64 time) {
    GTimeSpan age = g_get_real_time() - time;
    g_autofree char *span = times_span(age);
    return age < G_TIME_SPAN_MINUTE ? g_strdup("just now") : g_strconcat(span, " ago", NULL);
}

static char *format(gint64 time, const char *pattern) {
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time / G_TIME_SPAN_SECOND);
    return local ? g_date_time_format(local, pattern) : g_strdup("");
}

char *times_day(gint64 time) {
    static const char *const names[] = {"Today", "Yesterday"};
    g_autofree char *day = format(time, "%-d %B %Y");
    for (int back = 0; back < (int)G_N_ELEMENTS(names); back++) {
        g_autofree char *other = format(g_get_real_time() - back * G_TIME_SPAN_DAY, "%-d %B %Y");
        if (g_str_equal(day, other))
            return g_strdup(names[back]);
    }
    return g_steal_pointer(&day);
}

char *times_clock(gint64 time) {
    return format(time, "%R");
}
