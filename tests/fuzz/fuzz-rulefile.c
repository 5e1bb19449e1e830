#include "policy/config/rulefile.h"
#include "tests/fuzz/fuzz.h"

static bool on_line(const RuleLine *line, void *unused G_GNUC_UNUSED, GError **error) {
    g_assert_null(strpbrk(line->value, "\r\n"));
    g_assert_true(g_utf8_validate(line->value, -1, NULL));
    g_assert_true(g_str_has_prefix(line->origin, "input:"));
    return !g_str_equal(line->key, "bad") || fail(error, "a bad key");
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GError) error = NULL;
    if (g_utf8_validate(text, -1, NULL) && !rulefile_parse("input", text, on_line, NULL, &error))
        g_assert_true(g_str_has_prefix(error->message, "input:"));
    return 0;
}
