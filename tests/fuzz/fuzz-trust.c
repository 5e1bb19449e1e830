#include "policy/config/trust_record.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GPtrArray) acceptances = acceptances_new();
    trust_record_parse(text, acceptances);

    for (guint i = 0; i < acceptances->len; i++) {
        const Acceptance *acceptance = acceptances->pdata[i];
        g_assert_true(g_str_has_prefix(text, "askfirst trust "));
        g_assert_true(g_path_is_absolute(acceptance->folder));
        g_assert_null(strchr(acceptance->digest, '\n'));
    }
    return 0;
}
