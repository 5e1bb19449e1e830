#include "secrets/lender/hello.h"
#include "tests/fuzz/fuzz.h"

/* A name comes only with HTTPS, and more input never changes an answer. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
    g_autofree char *name = NULL;
    Hello whole = hello_read(input, &name);
    g_assert_true(whole == HELLO_HTTPS || !name);

    g_autofree char *early_name = NULL;
    Hello early = hello_read(g_string_truncate(input, size / 2), &early_name);
    g_assert_true(early == HELLO_INCOMPLETE || early == whole);
    return 0;
}
