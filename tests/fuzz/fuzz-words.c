#include "protocol/wording/words.h"
#include "tests/fuzz/fuzz.h"

static void assert_safe_to_show(char *owned) {
    g_autofree char *shown = owned;
    g_assert_true(g_utf8_validate(shown, -1, NULL));

    for (const char *at = shown; *at; at = g_utf8_next_char(at)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(at));
        g_assert_cmpint(type, !=, G_UNICODE_CONTROL);
        g_assert_cmpint(type, !=, G_UNICODE_FORMAT);
        g_assert_cmpint(type, !=, G_UNICODE_LINE_SEPARATOR);
    }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    assert_safe_to_show(words_visible(text));
    assert_safe_to_show(words_shell(text));

    for (Kind kind = KIND_READ; kind <= KIND_URL; kind++)
        assert_safe_to_show(words_summary("agent", kind, text));
    return 0;
}
