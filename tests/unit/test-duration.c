#include "tests/unit/fixture.h"
#include "ui/cli/duration.h"

static GTimeSpan seconds(const char *text) {
    GTimeSpan span = 0;
    g_assert_true(duration_parse(text, &span, NULL));
    return span / G_TIME_SPAN_SECOND;
}

static void test_units(void) {
    g_assert_cmpint(seconds("90s"), ==, 90);
    g_assert_cmpint(seconds("1h30m"), ==, 5400);
    g_assert_cmpint(seconds("1w1d"), ==, 8 * 86400);
}

static void test_refused(void) {
    static const struct {
        const char *text;
        const char *message;
    } cases[] = {
        {"", "bad duration*"},
        {"30", "bad duration*"},
        {"m", "bad duration*"},
        {"-5m", "bad duration*"},
        {" 5m", "bad duration*"},
        {"1.5h", "bad duration*"},
        {"1h30", "bad duration*"},
        {"5y", "bad duration*"},
        {"0s", "* is zero"},
        {"36500d1s", "* longer *"},
        {"99999999999999999999w", "* longer *"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GTimeSpan span;
        GError *error = NULL;
        g_assert_false(duration_parse(cases[i].text, &span, &error));
        assert_message(&error, cases[i].message);
    }
}

static void test_moments(void) {
    static const struct {
        const char *text;
        const char *moment; /* NULL: refused */
    } cases[] = {
        {"2h", "2025-02-28T20:30:00Z"},
        {"today", "2025-02-28T22:00:00Z"},
        {"Yesterday", "2025-02-27T22:00:00Z"},
        {"2024-12-24", "2024-12-23T22:00:00Z"},
        {"2024-12-24 18:05", "2024-12-24T16:05:00Z"},
        {"2024-12-24T18:05:07", "2024-12-24T16:05:07Z"},
        {"2024-12-24T18:05:07Z", "2024-12-24T18:05:07Z"},
        {"", NULL},
        {"soon", NULL},
        {"2024", NULL},
        {"2024-02-30", NULL},
        {"2024-12-24 25:00", NULL},
    };

    g_autoptr(GDateTime) now = g_date_time_new_from_iso8601("2025-03-01T00:30:00+02:00", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 moment;
        GError *error = NULL;
        if (!moment_parse(cases[i].text, now, &moment, &error)) {
            g_assert_null(cases[i].moment);
            assert_message(&error, "bad time*");
            continue;
        }

        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(moment / G_TIME_SPAN_SECOND);
        g_assert_cmpstr(kept(g_date_time_format_iso8601(time)), ==, cases[i].moment);
    }
}

void add_tests(void) {
    fixture_add("/duration/moments", test_moments);
    fixture_add("/duration/units", test_units);
    fixture_add("/duration/refused", test_refused);
}
