#include "protocol/wording/words.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    assert_safe_to_show(words_visible(text));
    assert_safe_to_show(words_shell(text));

    for (Kind kind = KIND_READ; kind <= KIND_URL; kind++)
        assert_safe_to_show(words_summary("agent", kind, text));
    return 0;
}
