#include "tests/unit/shipped.h"

#include "policy/config/rulefile.h"
#include "policy/rules/guard.h"

typedef struct {
    Guards *guards;
    KnownPlaces *places;
} Lists;

static bool add_line(const RuleLine *line, void *data, GError **error) {
    const Lists *lists = data;
    if (g_str_equal(line->section, "guard"))
        return guards_add(lists->guards, line->key, line->value, line->origin, error);
    if (g_str_equal(line->section, "places"))
        return known_places_add(lists->places, line->key, line->value, error);
    return true;
}

static void read_lists(const char *path, Lists *lists) {
    g_autofree char *text = rulefile_read(path, NULL);
    g_assert_nonnull(text);
    g_assert_true(rulefile_parse(path, text, add_line, lists, NULL));
}

Policy *shipped_policy(void) {
    static Policy *policy;
    if (policy)
        return policy;

    policy = policy_new(NULL);
    Lists lists = {guards_new(), policy_places(policy)};
    read_lists(PROFILES_DIR "/guards.ini", &lists);
    read_lists(PROFILES_DIR "/places.ini", &lists);
    policy_set_guards(policy, lists.guards);
    return policy;
}
