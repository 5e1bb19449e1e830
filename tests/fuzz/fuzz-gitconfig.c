#include "base/places.h"
#include "policy/scan/gitconfig.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const Guards *guards = fuzz_shipped_guards();
    g_autofree char *directory = g_strconcat(places_home(), "/project/.git/modules/lib", NULL);
    bool is_plain;
    g_array_unref(gitconfig_parse((const char *)data, size, &is_plain));
    g_autoptr(GBytes) before = g_bytes_new(data, size);
    g_assert_true(gitconfig_change_is_inert(guards, directory, before, before) == is_plain);

    /* No text hides a setting that follows it. */
    GString *hooked = g_string_append(g_string_new_len((const char *)data, (gssize)size), "\n[core]\nhooksPath = x\n");
    g_autoptr(GBytes) after = g_string_free_to_bytes(hooked);
    g_assert_false(gitconfig_change_is_inert(guards, directory, before, after));
    return 0;
}
