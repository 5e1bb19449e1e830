/* The daemon's pure parts: how grants overlap, how one settles a request, and how unanswered requests are throttled. */
#include "daemon/grants/overlap.h"
#include "daemon/requests/settlement.h"
#include "daemon/requests/throttle.h"

static void test_overlap(void) {
    static const struct {
        Grant later;
        Grant earlier;
        Overlap expected;
    } cases[] = {
        {{.verdict = VERDICT_ALLOW}, {.verdict = VERDICT_ALLOW}, OVERLAP_SAME},
        {{.verdict = VERDICT_DENY, .expires = 5}, {.verdict = VERDICT_DENY, .expires = 5}, OVERLAP_SAME},
        {{.verdict = VERDICT_ALLOW}, {.verdict = VERDICT_DENY}, OVERLAP_REPLACES},
        {{.verdict = VERDICT_DENY}, {.verdict = VERDICT_ALLOW, .expires = 5}, OVERLAP_REPLACES},
        {{.verdict = VERDICT_ALLOW, .expires = 6}, {.verdict = VERDICT_ALLOW, .expires = 5}, OVERLAP_REPLACES},
        {{.verdict = VERDICT_ALLOW, .expires = 5}, {.verdict = VERDICT_ALLOW}, OVERLAP_REDUNDANT},
        {{.verdict = VERDICT_DENY, .expires = 5}, {.verdict = VERDICT_DENY, .expires = 6}, OVERLAP_REDUNDANT},
        {{.verdict = VERDICT_ALLOW, .expires = 5}, {.verdict = VERDICT_DENY}, OVERLAP_OPPOSED},
        {{.verdict = VERDICT_DENY, .expires = 5}, {.verdict = VERDICT_ALLOW, .expires = 6}, OVERLAP_OPPOSED},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("case %zu", i);
        g_assert_cmpint(overlap_of(&cases[i].later, &cases[i].earlier), ==, cases[i].expected);
    }
}

static void test_settlement(void) {
    static const Request reading = {.kind = KIND_READ, .target = "/data/set"};
    static const Request writing = {.kind = KIND_WRITE, .target = "/data/set"};
    static const Request guarded = {.kind = KIND_READ, .target = "/home/.ssh/id", .guard = "/home/.ssh"};
    static const Request host = {.kind = KIND_NET, .target = "files.example.com"};
    static const Request url = {.kind = KIND_URL, .target = "https://files.example.com/"};
    static const struct {
        const Request *request;
        Verdict verdict;
        Kind kind;
        const char *target;
        Settlement expected;
    } cases[] = {
        {&reading, VERDICT_ALLOW, KIND_READ, "/data/set", SETTLES_REQUEST},
        {&reading, VERDICT_ALLOW, KIND_WRITE, "/data", SETTLES_REQUEST},
        {&reading, VERDICT_ALLOW, KIND_READ, "/data/set/a", SETTLES_SOME_CALLS},
        {&reading, VERDICT_ALLOW, KIND_READ, "/data/se", SETTLES_SOME_CALLS},
        {&reading, VERDICT_DENY, KIND_WRITE, "/data", SETTLES_NOTHING},
        {&writing, VERDICT_ALLOW, KIND_READ, "/data", SETTLES_NOTHING},
        {&writing, VERDICT_DENY, KIND_READ, "/data", SETTLES_REQUEST},
        {&guarded, VERDICT_ALLOW, KIND_READ, "/home/.ssh/id", SETTLES_REQUEST},
        {&guarded, VERDICT_ALLOW, KIND_READ, "/home/.ssh", SETTLES_REQUEST},
        {&guarded, VERDICT_ALLOW, KIND_READ, "/home", SETTLES_IF_GUARD_YIELDS},
        {&guarded, VERDICT_ALLOW, KIND_READ, "/data", SETTLES_NOTHING},
        {&guarded, VERDICT_DENY, KIND_READ, "/home", SETTLES_REQUEST},
        {&host, VERDICT_ALLOW, KIND_NET, "*.example.com", SETTLES_REQUEST},
        {&host, VERDICT_ALLOW, KIND_NET, "files.example.com:443", SETTLES_SOME_CALLS},
        {&host, VERDICT_ALLOW, KIND_LISTEN, "*", SETTLES_NOTHING},
        {&url, VERDICT_ALLOW, KIND_NET, "*", SETTLES_NOTHING},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Grant grant = {.verdict = cases[i].verdict, .kind = cases[i].kind, .target = cases[i].target};
        g_test_message("case %zu", i);
        g_assert_cmpint(settlement_of(&grant, cases[i].request), ==, cases[i].expected);
    }
}

static void test_result_holds_for_a_minute(void) {
    const Request reading = {.kind = KIND_READ, .target = "/data"};
    const Request writing = {.kind = KIND_WRITE, .target = "/data"};
    g_autoptr(Throttle) throttle = throttle_new();
    throttle_note(throttle, &reading, ASK_TIMEOUT, 0);
    throttle_note(throttle, &writing, ASK_WITHDRAWN, 0);

    AskResult result = ASK_CHANGED;
    g_assert_true(throttle_find(throttle, &reading, G_TIME_SPAN_MINUTE - 1, &result));
    g_assert_cmpint(result, ==, ASK_TIMEOUT);
    g_assert_false(throttle_find(throttle, &reading, G_TIME_SPAN_MINUTE, &result));
    g_assert_false(throttle_find(throttle, &writing, 0, &result));
}

static void test_flood_ends_with_its_minute(void) {
    const Request request = {.kind = KIND_READ, .target = "/data"};
    g_autoptr(Throttle) throttle = throttle_new();
    for (int i = 0; i < MAX_UNANSWERED; i++) {
        g_assert_false(throttle_is_exhausted(throttle, i));
        throttle_note(throttle, &request, ASK_WITHDRAWN, i);
    }
    g_assert_true(throttle_is_exhausted(throttle, G_TIME_SPAN_MINUTE - 1));
    g_assert_false(throttle_is_exhausted(throttle, G_TIME_SPAN_MINUTE));

    throttle_note(throttle, &request, ASK_WITHDRAWN, G_TIME_SPAN_MINUTE);
    g_assert_false(throttle_is_exhausted(throttle, G_TIME_SPAN_MINUTE));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/grants/overlap", test_overlap);
    g_test_add_func("/requests/settlement", test_settlement);
    g_test_add_func("/requests/result-holds-for-a-minute", test_result_holds_for_a_minute);
    g_test_add_func("/requests/flood-ends-with-its-minute", test_flood_ends_with_its_minute);
    return g_test_run();
}
