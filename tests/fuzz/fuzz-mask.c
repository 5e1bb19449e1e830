/* Every input goes through the parser of each form, and through that of a variable's value. */
#include "secrets/mask/unmask.h"
#include "secrets/stand_in.h"
#include "tests/fuzz/fuzz.h"

static char *stand_in_for(const Span *span, void *data G_GNUC_UNUSED) {
    g_autoptr(GBytes) key = g_bytes_new_static("key", 3);
    g_autofree char *label = g_strdup_printf("%zu", span->start);
    return stand_in_make(key, label, span->type == SPAN_SECRET ? span->value : "000000");
}

static bool is_stand_in(const char *text G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
    return false;
}

static void check_form(SecretForm form, GBytes *real) {
    g_autoptr(View) view = view_new(form, real, NULL, stand_in_for, NULL);
    g_assert_cmpuint(g_bytes_get_size(view->masked), ==, g_bytes_get_size(real));

    size_t end = 0;
    for (guint i = 0; i < view->spans->len; i++) {
        const Span *span = view->spans->pdata[i];
        g_assert_cmpuint(span->start, >=, end);
        end = span->start + span->length;
    }
    g_assert_cmpuint(end, <=, g_bytes_get_size(real));

    g_autoptr(GPtrArray) olds = g_ptr_array_new();
    g_ptr_array_add(olds, view);
    g_autoptr(GBytes) back = unmask(olds, view->masked, is_stand_in, NULL);
    g_assert_true(back && g_bytes_equal(back, real));

    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(view->masked, 0, g_bytes_get_size(real) * 3 / 4);
    g_autoptr(GBytes) cut_back = unmask(olds, cut, is_stand_in, NULL);

    /* Where a file hides nothing, no edit of it is refused or changed. */
    if (view->spans->len == 0)
        g_assert_true(cut_back && g_bytes_equal(cut_back, cut));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(GBytes) real = g_bytes_new(data, size);
    for (SecretForm form = FORM_DOTENV; form <= FORM_GIT_CREDENTIALS; form++)
        check_form(form, real);

    g_autofree char *value = g_strndup((const char *)data, size);
    g_free(view_of_variable("URL", value ? value : "", stand_in_for, NULL));
    return 0;
}
