#include "protocol/grant.h"
#include "protocol/grant_rows.h"
#include "tests/unit/fixture.h"

/* A valid grant, with one field set to a value in GVariant's text form, or removed. */
static GVariant *fields_with(const char *key, const char *value) {
    g_autoptr(GVariant) valid = g_variant_ref_sink(g_variant_new_parsed(
        "{'agent': <'claude'>, 'kind': <'write'>, 'target': <b'/data'>, 'scope': <'always'>, 'verdict': <'allow'>}"));
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(valid);
    if (value)
        g_variant_dict_insert_value(&fields, key, g_variant_new_parsed(value));
    else
        g_variant_dict_remove(&fields, key);
    return g_variant_ref_sink(g_variant_dict_end(&fields));
}

static void test_read(void) {
    g_autoptr(GVariant) fields = fields_with("expires", "int64 77");
    Grant grant;
    g_assert_true(grant_from_variant(fields, &grant, NULL));
    g_assert_cmpstr(grant.agent, ==, "claude");
    g_assert_cmpstr(grant.target, ==, "/data");
    g_assert_cmpint(grant.kind, ==, KIND_WRITE);
    g_assert_cmpint(grant.expires, ==, 77);
    g_assert_false((grant.verdict == VERDICT_DENY));
    g_assert_null(grant.project);
}

static void test_malformed(void) {
    static const char *const cases[][3] = {
        {"verdict", NULL, "a grant needs *"},      {"verdict", "'yes'", "unknown verdict*"},
        {"target", "'/text'", "a grant needs *"},  {"target", "b'data'", "*canonical form"},
        {"agent", "'a b'", "bad agent name*"},     {"kind", "'all'", "unknown kind*"},
        {"scope", "'project'", "*project or run"}, {"scope", "'run'", "*project or run"},
        {"scope", "'once'", "*project or run"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GVariant) fields = fields_with(cases[i][0], cases[i][1]);
        Grant grant;
        GError *error = NULL;
        g_assert_false(grant_from_variant(fields, &grant, &error));
        assert_message(&error, cases[i][2]);
    }
}

static void test_holder(void) {
    Grant grant = {.agent = "claude"};
    g_assert_true(grant_is_for(&grant, "claude", NULL, NULL, NULL));
    g_assert_true(grant_is_for(&grant, "claude", "/p", "/p", "r1"));
    g_assert_false(grant_is_for(&grant, "codex", "/p", "/p", "r1"));

    grant.project = "/p";
    g_assert_true(grant_is_for(&grant, "claude", "/p", "/p", "r1"));
    g_assert_false(grant_is_for(&grant, "claude", "/p/sub", "/p/sub", "r1"));
    g_assert_false(grant_is_for(&grant, "claude", NULL, NULL, "r1"));
    g_assert_true(grant_is_for(&grant, "claude", "/worktree", "/p", "r1"));
    g_assert_true(grant_is_for(&grant, "claude", "/p", "/main", "r1"));

    grant.run = "r1";
    g_assert_true(grant_is_for(&grant, "claude", "/p", "/p", "r1"));
    g_assert_false(grant_is_for(&grant, "claude", "/p", "/p", "r2"));
    g_assert_false(grant_is_for(&grant, "claude", "/p", "/p", NULL));
}

static void test_only_files_have_siblings(void) {
    make_file("~/file", "");
    make_folder("~/folder");
    g_autoptr(Policy) policy = policy_new(NULL);
    grant_add_to_policy(&(Grant){.id = "1", .kind = KIND_WRITE, .target = at("~/file")}, policy);
    grant_add_to_policy(&(Grant){.id = "2", .kind = KIND_WRITE, .target = at("~/folder")}, policy);

    Decision decision = policy_decide(policy, &(Query){.kind = KIND_WRITE, .target = at("~/file.lock")});
    g_assert_cmpint(decision.verdict, ==, VERDICT_ALLOW);
    g_assert_cmpstr(decision.rule->origin, ==, "grant 1");
    decision = policy_decide(policy, &(Query){.kind = KIND_WRITE, .target = at("~/folder.lock")});
    g_assert_cmpint(decision.verdict, ==, VERDICT_ASK);
}

static const GrantRow ROWS[] = {
    {"1", "read", "/not UTF-8 \xff", {.denies = 1, .expires = 3, .deadline = 4}},
    {"22", "net/server", "", {.outlasts_run = 1}},
};

static void assert_has_rows(GVariant *variant, guint count) {
    g_autoptr(GArray) rows = grant_rows_read(variant);
    g_assert_cmpuint(rows->len, ==, count);

    for (guint i = 0; i < count; i++) {
        const GrantRow *row = &g_array_index(rows, GrantRow, i);
        g_assert_cmpstr(row->id, ==, ROWS[i].id);
        g_assert_cmpstr(row->kind, ==, ROWS[i].kind);
        g_assert_cmpstr(row->target, ==, ROWS[i].target);
        g_assert_cmpmem(&row->numbers, sizeof row->numbers, &ROWS[i].numbers, sizeof row->numbers);
    }
}

static void test_both_forms_of_rows_say_the_same(void) {
    for (guint count = 0; count <= G_N_ELEMENTS(ROWS); count++) {
        g_autoptr(GrantPacker) packer = grant_packer_new();
        for (guint i = 0; i < count; i++)
            grant_packer_add(packer, &ROWS[i]);

        g_autoptr(GVariant) packed = grant_packer_pack(packer);
        g_assert_cmpstr(g_variant_get_type_string(packed), ==, WIRE_PACKED_GRANTS);
        assert_has_rows(packed, count);

        g_autoptr(GVariant) unpacked = grant_rows_unpack(packed);
        g_assert_cmpstr(g_variant_get_type_string(unpacked), ==, WIRE_GRANTS);
        assert_has_rows(unpacked, count);
    }
}

void add_tests(void) {
    fixture_add("/grant/both-forms-of-rows", test_both_forms_of_rows_say_the_same);
    fixture_add("/grant/read", test_read);
    fixture_add("/grant/malformed", test_malformed);
    fixture_add("/grant/holder", test_holder);
    fixture_add("/grant/only-files-have-siblings", test_only_files_have_siblings);
}
