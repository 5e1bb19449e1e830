#include "policy/config/target.h"
#include "policy/rules/capability.h"
#include "tests/unit/fixture.h"

static void test_names(void) {
    Kind kind;
    Scope scope;
    for (Kind each = KIND_READ; each <= KIND_DEVICE; each++) {
        g_assert_true(kind_parse(kind_name(each), &kind, NULL));
        g_assert_cmpint(kind, ==, each);
    }
    for (Scope each = SCOPE_ONCE; each <= SCOPE_ALWAYS; each++) {
        g_assert_true(scope_parse(scope_name(each), &scope, NULL));
        g_assert_cmpint(scope, ==, each);
    }
    GError *error = NULL;
    g_assert_false(kind_parse("rea", &kind, &error));
    assert_message(&error, "unknown kind 'rea'; use one of read, write, *");
    g_assert_false(scope_parse("", &scope, &error));
    assert_message(&error, "unknown scope ''; use one of once, run, project, always");
}

static void test_inclusion(void) {
    g_assert_true(kind_includes(KIND_WRITE, KIND_READ));
    g_assert_true(kind_includes(KIND_EXEC, KIND_READ));
    g_assert_false(kind_includes(KIND_READ, KIND_WRITE));
    g_assert_false(kind_includes(KIND_WRITE, KIND_EXEC));
    g_assert_false(kind_includes(KIND_EXEC, KIND_WRITE));
    g_assert_false(kind_includes(KIND_SOCKET, KIND_READ));
    g_assert_false(kind_includes(KIND_WRITE, KIND_DEVICE));
}

static void test_targets(void) {
    make_link("~/link", "real");
    g_assert_cmpstr(kept(target_parse(KIND_READ, "~/link/new/", "/", NULL, NULL)), ==, at("~/real/new"));
    g_assert_cmpstr(kept(target_parse(KIND_WRITE, "../b", at("~/a"), NULL, NULL)), ==, at("~/b"));

    GError *error = NULL;
    g_assert_null(target_parse(KIND_READ, "", "/", NULL, &error));
    assert_message(&error, "the read target is empty");
}

void add_tests(void) {
    fixture_add("/capability/names", test_names);
    fixture_add("/capability/inclusion", test_inclusion);
    fixture_add("/capability/targets", test_targets);
}
