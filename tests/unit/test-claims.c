/* Claims keep a rename from moving a path between another call's judgement and its act. */
#include "broker/call/claims.h"
#include "tests/unit/fixture.h"

/* A broker never frees its claims, so the tests keep one set too. */
static Claims *shared_claims(void) {
    static Claims *claims;
    if (!claims)
        claims = claims_new();
    return claims;
}

/* Whether a call that begins now can claim the path. */
static bool can_claim(Claims *claims, const char *path, ClaimType type) {
    Call call = {0};
    claims_begin_pass(claims, &call);
    bool is_taken = claims_take(claims, &call, path, type);

    claims_end_pass(claims, &call);
    pass_clear(&call.pass);
    return is_taken;
}

static void test_rename_holds_up_only_its_own_paths(void) {
    Claims *claims = shared_claims();
    Call rename = {0};
    claims_begin_pass(claims, &rename);
    g_assert_true(claims_take(claims, &rename, "/p/big", CLAIM_EXCLUSIVE));

    g_assert_false(can_claim(claims, "/p/big/inside", CLAIM_SHARED));
    g_assert_false(can_claim(claims, "/p", CLAIM_EXCLUSIVE));
    g_assert_true(can_claim(claims, "/p/bigger", CLAIM_SHARED));
    g_assert_true(can_claim(claims, "/p/other", CLAIM_EXCLUSIVE));

    claims_end_pass(claims, &rename);
    g_assert_true(can_claim(claims, "/p/big/inside", CLAIM_SHARED));
}

static void test_path_resolved_before_a_rename_is_stale(void) {
    Claims *claims = shared_claims();
    Call slow = {0};
    claims_begin_pass(claims, &slow);
    g_assert_true(can_claim(claims, "/p/moved", CLAIM_EXCLUSIVE));

    g_assert_true(claims_take(claims, &slow, "/p/elsewhere", CLAIM_SHARED));
    g_assert_false(claims_take(claims, &slow, "/p/moved/file", CLAIM_SHARED));
    g_assert_cmpstr(slow.pass.contested_path, ==, "/p/moved/file");

    claims_end_pass(claims, &slow);
    pass_clear(&slow.pass);
}

void add_tests(void) {
    fixture_add("/claims/rename-holds-up-only-its-own-paths", test_rename_holds_up_only_its_own_paths);
    fixture_add("/claims/stale-path", test_path_resolved_before_a_rename_is_stale);
}
