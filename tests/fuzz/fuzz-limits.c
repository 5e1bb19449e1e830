#include "policy/config/run_limits.h"
#include "tests/fuzz/fuzz.h"

/* What is accepted is a limit, is shown as something that is accepted too, and is never raised by a later line. */
static void check(LimitKind kind, const char *text) {
    gint64 amount = 0;
    g_autoptr(GError) error = NULL;
    bool is_accepted = limit_parse(kind, text, &amount, &error);
    g_assert_true(is_accepted == !error);
    if (!is_accepted)
        return;
    g_assert_cmpint(amount, >, 0);

    g_autofree char *shown = limit_format(kind, amount);
    Limits limits = {0};
    limits.of[kind] = amount;
    g_assert_true(limits_read_key(&limits, limit_name(kind), shown, NULL));
    g_assert_cmpint(limits.of[kind], <=, amount);
    g_assert_cmpint(limits.of[kind], >=, amount - amount / 10);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        check(kind, text);
    return 0;
}
