#include "broker/tty/escapes.h"
#include "tests/fuzz/fuzz.h"

/* Where a read happens to end makes no difference. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    Escapes whole = {0};
    escapes_feed(&whole, data, size);

    Escapes parts = {0};
    for (size_t i = 0; i < size; i++)
        escapes_feed(&parts, data + i, 1);

    g_assert_cmpint(whole.is_alternate, ==, parts.is_alternate);
    g_assert_cmpint(whole.is_mid_line, ==, parts.is_mid_line);
    g_assert_cmpint(whole.state, ==, parts.state);
    return 0;
}
