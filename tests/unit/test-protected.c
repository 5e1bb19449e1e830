#include "base/places.h"
#include "policy/config/protected.h"
#include "tests/unit/fixture.h"

static Policy *everything_granted(void) {
    Policy *policy = policy_new(NULL);
    policy_add(policy, &(Rule){.effect = EFFECT_ALLOW, .kind = KIND_WRITE, .target = "/", .deliberate = true});
    protected_add_defaults(policy);
    return policy;
}

static bool can_read(const Policy *policy, const char *name) {
    return policy_decide(policy, &(Query){.kind = KIND_READ, .target = at(name)}).verdict != VERDICT_DENY;
}

static bool can_replace(const Policy *policy, const char *name) {
    return policy_decide(policy, &(Query){.kind = KIND_WRITE, .target = at(name), .subtree = true}).verdict !=
           VERDICT_DENY;
}

static void test_own_files(void) {
    g_autoptr(Policy) policy = everything_granted();
    g_assert_false(can_read(policy, "~/.local/state/askfirst/socket"));
    g_assert_false(can_read(policy, "~/.config/askfirst/claude.ini"));
    g_assert_false(can_replace(policy, "~/.local"));
    g_assert_false(can_replace(policy, "~/.local/share"));
    g_assert_true(can_replace(policy, "~/.local/share/fonts"));

    const char *shim = kept(places_helper("shim.so"));
    g_assert_true(can_read(policy, shim));
    g_assert_false(can_replace(policy, shim));
    g_assert_false(can_replace(policy, kept(places_program())));
}

static void test_environment(void) {
    const char *const variables[][2] = {
        {"XDG_STATE_HOME", at("~/state")},
        {"XDG_RUNTIME_DIR", at("~/run")},
        {"DBUS_SESSION_BUS_ADDRESS", kept(g_strconcat("unix:path=", at("~/my%20bus"), ",guid=1", NULL))},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_setenv(variables[i][0], variables[i][1], TRUE);
    g_autoptr(Policy) policy = everything_granted();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_unsetenv(variables[i][0]);

    static const char *const closed[] = {"~/state/askfirst", "~/.local/state/askfirst", "~/run/askfirst/socket",
                                         "~/run/bus",        "~/run/systemd/private",   "~/my bus"};
    for (size_t i = 0; i < G_N_ELEMENTS(closed); i++)
        g_assert_false(can_read(policy, closed[i]));
    g_assert_true(can_read(policy, "~/run/other"));
}

static void test_bus_address_that_is_all_escaped(void) {
    const char *escaped = kept(g_uri_escape_string(at("~/bus"), NULL, FALSE));
    g_setenv("DBUS_SESSION_BUS_ADDRESS", kept(g_strconcat("unix:path=", escaped, NULL)), TRUE);
    g_autoptr(Policy) policy = everything_granted();
    g_unsetenv("DBUS_SESSION_BUS_ADDRESS");

    g_assert_false(can_read(policy, "~/bus"));
    g_assert_true(can_read(policy, "~/other"));
}

static void test_symlinks_on_the_way(void) {
    make_link("~/.config", "links/config");
    make_link("~/links/config", "../dotfiles");
    g_autoptr(Policy) policy = everything_granted();
    g_assert_false(can_read(policy, "~/dotfiles/askfirst"));
    g_assert_false(can_replace(policy, "~/.config"));
    g_assert_false(can_replace(policy, "~/links/config"));
    g_assert_false(can_replace(policy, "~/links"));
    g_assert_true(can_replace(policy, "~/dotfiles/git"));
}

void add_tests(void) {
    fixture_add("/protected/own-files", test_own_files);
    fixture_add("/protected/environment", test_environment);
    fixture_add("/protected/bus-address-that-is-all-escaped", test_bus_address_that_is_all_escaped);
    fixture_add("/protected/symlinks-on-the-way", test_symlinks_on_the_way);
}
