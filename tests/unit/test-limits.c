#include "policy/config/run_limits.h"
#include "tests/unit/fixture.h"

#define MEBIBYTE (G_GINT64_CONSTANT(1) << 20)

static void test_spellings(void) {
    static const struct {
        LimitKind kind;
        const char *text;
        gint64 amount;
        const char *shown;
    } cases[] = {
        {LIMIT_MEMORY, "4G", 4096 * MEBIBYTE, "4G"},
        {LIMIT_MEMORY, " 1.5 gib ", 1536 * MEBIBYTE, "1.5G"},
        {LIMIT_MEMORY, "100MB", 100 * MEBIBYTE, "100M"},
        {LIMIT_MEMORY, "2048k", 2 * MEBIBYTE, "2M"},
        {LIMIT_MEMORY, "1048576", MEBIBYTE, "1M"},
        {LIMIT_CPUS, "10", 10 * G_TIME_SPAN_SECOND, "10"},
        {LIMIT_CPUS, ".25", G_TIME_SPAN_SECOND / 4, "0.25"},
        {LIMIT_PROCESSES, "500", 500, "500"},
        {LIMIT_TIME, "90", 90 * G_TIME_SPAN_SECOND, "1m30s"},
        {LIMIT_TIME, "1 H 30m", 90 * G_TIME_SPAN_MINUTE, "1h30m"},
        {LIMIT_TIME, "10w", 70 * G_TIME_SPAN_DAY, "70d"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 amount = 0;
        g_assert_true(limit_parse(cases[i].kind, cases[i].text, &amount, NULL));
        g_assert_cmpint(amount, ==, cases[i].amount);

        g_autofree char *shown = limit_format(cases[i].kind, amount);
        g_assert_cmpstr(shown, ==, cases[i].shown);
    }
}

static void test_no_limit_takes_these(void) {
    static const char *const texts[] = {"", ".", "0", "-1", "inf", "0x10", "1e3", "1..2", "4 G G", "1 2", "none"};

    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            g_assert_false(limit_parse(kind, texts[i], &(gint64){0}, NULL));
}

static void test_lowest_line_holds(void) {
    Limits limits = {0};
    g_assert_true(limits_read_key(&limits, "processes", "200", NULL));
    g_assert_true(limits_read_key(&limits, "processes", "100", NULL));
    g_assert_true(limits_read_key(&limits, "processes", "300", NULL));
    g_assert_true(limits_read_key(&limits, "time", "1s", NULL));
    g_assert_cmpint(limits.of[LIMIT_PROCESSES], ==, 100);

    limits_override(&limits, &(Limits){.of[LIMIT_PROCESSES] = 400});
    g_assert_cmpint(limits.of[LIMIT_PROCESSES], ==, 400);
    g_assert_cmpint(limits.of[LIMIT_TIME], ==, G_TIME_SPAN_SECOND);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/limits/spellings", test_spellings);
    g_test_add_func("/limits/no-limit-takes-these", test_no_limit_takes_these);
    g_test_add_func("/limits/lowest-line-holds", test_lowest_line_holds);
    return g_test_run();
}
