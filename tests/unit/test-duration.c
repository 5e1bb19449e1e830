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
    static const char *const cases[][2] = {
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
        g_assert_false(duration_parse(cases[i][0], &span, &error));
        assert_message(&error, cases[i][1]);
    }
}

void add_tests(void) {
    fixture_add("/duration/units", test_units);
    fixture_add("/duration/refused", test_refused);
}
