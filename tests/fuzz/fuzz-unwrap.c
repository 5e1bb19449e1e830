#include "broker/report/unwrap.h"
#include "tests/fuzz/fuzz.h"

/* Unwrapping only ever drops text; and whatever the model wrote comes out whole from a wrapping. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autofree char *plain = unwrap_script((char *[]){"bash", "-c", text, NULL});
    g_assert_cmpuint(plain ? strlen(plain) : 0, <=, strlen(text));

    g_autofree char *quoted = g_shell_quote(text);
    g_autofree char *wrapped = g_strconcat("eval ", quoted, " < /dev/null && pwd -P >| /tmp/cwd", NULL);
    g_autofree char *found = unwrap_script((char *[]){"bash", "-c", wrapped, NULL});
    g_assert_cmpstr(found, ==, text);
    return 0;
}
