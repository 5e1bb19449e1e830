#include "base/duration.h"
#include "tests/fuzz/fuzz.h"
#include "ui/cli/duration.h"

/* A duration is above zero and adds up, and as a moment it lies that long ago. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(0);
    gint64 moment;
    bool is_moment = moment_parse(text, now, &moment, NULL);

    GTimeSpan span;
    if (!duration_parse(text, &span, NULL))
        return 0;
    g_assert_cmpint(span, >, 0);
    g_assert_true(is_moment && moment == -span);

    g_autofree char *twice = g_strconcat(text, text, NULL);
    GTimeSpan double_span;
    if (duration_parse(twice, &double_span, NULL))
        g_assert_cmpint(double_span, ==, 2 * span);
    return 0;
}
