#include "base/places.h"
#include "policy/config/setup_load.h"
#include "tests/fuzz/fuzz.h"

/* The input is read as a profile of the user's, and then as a project's file that nobody has trusted. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    static char *project;
    if (!project) {
        fuzz_put(".config/askfirst/places.ini", "", 0);
        fuzz_put(".config/askfirst/base.ini", "", 0);
        project = g_build_filename(places_home(), "project", NULL);
    }
    g_autoptr(GError) error = NULL;
    fuzz_put(".config/askfirst/input.ini", data, size);
    g_autoptr(Setup) own = setup_load("agent", NULL, (char *[]){"input", NULL}, &error);
    g_assert_true(!own != !error);
    g_clear_error(&error);

    fuzz_put("project/.askfirst", data, size);
    g_autoptr(Setup) setup = setup_load("agent", project, NULL, &error);
    g_assert_true(!setup != !error);
    if (!setup)
        return 0;
    g_assert_true(g_hash_table_size(setup->variables) == 0 && setup->caches->len == 0 && !setup->defaults);

    for (guint i = 0; i < setup->notes->len; i++)
        g_assert_nonnull(strstr(setup->notes->pdata[i], "/.askfirst"));

    g_autoptr(GPtrArray) rules = policy_rules(setup->policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (g_str_has_prefix(rule->origin, project))
            g_assert_true(rule->effect == EFFECT_DENY || rule->effect == EFFECT_ASK);
    }
    return 0;
}
