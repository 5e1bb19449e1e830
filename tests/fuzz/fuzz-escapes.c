#include "broker/tty/escapes.h"
#include "tests/fuzz/fuzz.h"

/* Where a read happens to end makes no difference. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    Escapes whole = {0}, parts = {0};
    escapes_feed(&whole, data, size);
    for (size_t i = 0; i < size; i++)
        escapes_feed(&parts, data + i, 1);
    g_assert_true(whole.is_alternate == parts.is_alternate && whole.in_line == parts.in_line &&
                  whole.state == parts.state);
    return 0;
}
