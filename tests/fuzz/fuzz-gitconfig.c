#include "base/places.h"
#include "policy/scan/gitconfig.h"
#include "policy/scan/gitconfig_parser.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const Guards *guards = policy_guards(shipped_policy());
    g_autofree char *directory = g_strconcat(places_home(), "/project/.git/modules/lib", NULL);

    g_autoptr(GBytes) before = g_bytes_new(data, size);
    g_autoptr(GitConfig) config = gitconfig_parse(before);
    g_assert_true(gitconfig_change_is_inert(guards, directory, before, before) == config->is_plain);

    /* No text hides a setting that follows it: the setting is found, or an error is. */
    GString *text = g_string_new_len((const char *)data, (gssize)size);
    g_string_append(text, "\n\n[core]\nhooksPath = x\n");
    g_autoptr(GBytes) after = g_string_free_to_bytes(text);
    g_autoptr(GitConfig) hooked = gitconfig_parse(after);
    g_assert_true(hooked->bad_line || gitconfig_find(hooked, "core.hookspath"));
    g_assert_false(gitconfig_change_is_inert(guards, directory, before, after));
    return 0;
}
