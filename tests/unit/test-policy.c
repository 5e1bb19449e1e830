#include "base/path.h"
#include "policy/rules/policy.h"
#include "tests/unit/fixture.h"

enum { NOW = 100, ROUNDS = 300, MAX_RULES = 10 };

#define ADD(policy, ...) policy_add(policy, &(Rule){__VA_ARGS__})
#define RULE(e, k, t) .effect = EFFECT_##e, .kind = KIND_##k, .target = (t)
#define assert_verdict(policy, kind, target, expected)                                                                 \
    g_assert_cmpstr(verdict_name(decide(policy, KIND_##kind, target, false).verdict), ==, expected)
#define assert_subtree(policy, kind, target, expected)                                                                 \
    g_assert_cmpstr(verdict_name(decide(policy, KIND_##kind, target, true).verdict), ==, expected)

static Decision decide(const Policy *policy, Kind kind, const char *target, bool subtree) {
    return policy_decide(policy, &(Query){.kind = kind, .target = target, .subtree = subtree, .now = NOW});
}

static void test_allow(void) {
    g_autoptr(Policy) policy = policy_new(NULL);
    assert_verdict(policy, READ, "/", "ask");
    ADD(policy, RULE(ALLOW, WRITE, "/p"));
    ADD(policy, RULE(ALLOW, READ, "/data"));
    assert_verdict(policy, WRITE, "/p/a/b", "allow");
    assert_verdict(policy, READ, "/p", "allow");
    assert_verdict(policy, EXEC, "/p/a", "ask");
    assert_verdict(policy, WRITE, "/data/a", "ask");
    assert_verdict(policy, READ, "/p2", "ask");
    assert_verdict(policy, READ, "/", "ask");
    g_assert_null(decide(policy, KIND_READ, "/p2", false).rule);
}

static void test_precedence(void) {
    static const char *const verdicts[] = {
        [EFFECT_PROTECT] = "deny", [EFFECT_DENY] = "deny", [EFFECT_ASK] = "ask", [EFFECT_ALLOW] = "allow"};
    g_autoptr(Policy) policy = policy_new(NULL);
    /* The stronger rule is always the less specific one. */
    static const char *const targets[] = {"/", "/a", "/a/b", "/a/b/c"};
    for (int effect = EFFECT_ALLOW; effect >= EFFECT_PROTECT; effect--) {
        ADD(policy, .effect = effect, .kind = KIND_READ, .target = (char *)targets[effect]);
        assert_verdict(policy, READ, "/a/b/c/d", verdicts[effect]);
        g_assert_cmpint(decide(policy, KIND_READ, "/a/b/c/d", false).rule->effect, ==, effect);
    }
}

static void test_bar_on_read_bars_all(void) {
    g_autoptr(Policy) policy = policy_new(NULL);
    ADD(policy, RULE(ALLOW, WRITE, "/"));
    ADD(policy, RULE(ALLOW, EXEC, "/"));
    ADD(policy, RULE(DENY, READ, "/secret"));
    ADD(policy, RULE(DENY, WRITE, "/fixed"));
    assert_verdict(policy, WRITE, "/secret/a", "deny");
    assert_verdict(policy, EXEC, "/secret/a", "deny");
    assert_verdict(policy, WRITE, "/fixed/a", "deny");
    assert_verdict(policy, READ, "/fixed/a", "allow");
    assert_verdict(policy, EXEC, "/fixed/a", "allow");
}

static void test_only_naming_lifts_an_ask(void) {
    g_autoptr(Policy) policy = policy_new(NULL);
    ADD(policy, RULE(ASK, READ, "/h/.ssh"));
    ADD(policy, RULE(ALLOW, WRITE, "/h"), .deliberate = true);
    ADD(policy, RULE(ALLOW, READ, "/h/.ssh/config"));
    assert_verdict(policy, READ, "/h/.ssh/config", "ask");

    ADD(policy, RULE(ALLOW, READ, "/h/.ssh/config"), .deliberate = true);
    assert_verdict(policy, READ, "/h/.ssh/config", "allow");
    assert_verdict(policy, WRITE, "/h/.ssh/config", "ask");
    assert_verdict(policy, READ, "/h/.ssh/key", "ask");

    ADD(policy, RULE(ALLOW, READ, "/h/.ssh"), .deliberate = true);
    ADD(policy, RULE(ASK, READ, "/h/.ssh/inner"));
    assert_verdict(policy, READ, "/h/.ssh/key", "allow");
    assert_verdict(policy, READ, "/h/.ssh/inner/key", "ask");
}

static void test_quiet(void) {
    g_autoptr(Policy) policy = policy_new(NULL);
    ADD(policy, RULE(QUIET, READ, "/h/.curlrc"));
    ADD(policy, RULE(QUIET, READ, "/h/.netrc"));
    ADD(policy, RULE(ASK, READ, "/h/.netrc"));
    assert_verdict(policy, READ, "/h/.curlrc", "deny");

    ADD(policy, RULE(ALLOW, READ, "/h"), .deliberate = true);
    assert_verdict(policy, READ, "/h/.curlrc", "allow");
    assert_verdict(policy, READ, "/h/.netrc", "deny");
    ADD(policy, RULE(ALLOW, READ, "/h/.netrc"), .deliberate = true);
    assert_verdict(policy, READ, "/h/.netrc", "allow");
}

static void test_expiry(void) {
    g_autoptr(Policy) policy = policy_new(NULL);
    ADD(policy, RULE(ALLOW, READ, "/live"), .expires = NOW + 1);
    ADD(policy, RULE(DENY, READ, "/live/a"), .expires = NOW);
    ADD(policy, RULE(ALLOW, READ, "/over"), .expires = NOW);
    assert_verdict(policy, READ, "/live/a", "allow");
    assert_subtree(policy, READ, "/live", "allow");
    assert_verdict(policy, READ, "/over", "ask");
}

static void test_siblings(void) {
    g_autoptr(Policy) policy = policy_new(NULL);
    ADD(policy, RULE(ALLOW, WRITE, "/h/.app.json"), .is_file = true);
    ADD(policy, RULE(ALLOW, WRITE, "/h/folder"));
    assert_verdict(policy, WRITE, "/h/.app.json.lock", "allow");
    assert_verdict(policy, WRITE, "/h/.app.json.tmp.123", "allow");
    assert_verdict(policy, WRITE, "/h/.app.json.other", "ask");
    assert_verdict(policy, WRITE, "/h/folder.bak", "ask");

    ADD(policy, RULE(ALLOW, READ, "/h"));
    ADD(policy, RULE(ASK, READ, "/h/.netrc"), .is_file = true);
    assert_verdict(policy, READ, "/h/.netrc.bak", "ask");
    ADD(policy, RULE(ALLOW, READ, "/h/.netrc"), .is_file = true, .deliberate = true);
    assert_verdict(policy, READ, "/h/.netrc.bak", "allow");
}

static void test_subtree(void) {
    g_autoptr(Policy) base = policy_new(NULL);
    ADD(base, RULE(ALLOW, WRITE, "/h"));
    ADD(base, RULE(ASK, READ, "/h/.config/gh/hosts.yml"));
    ADD(base, RULE(PROTECT, READ, "/h/.local/state/askfirst"));
    assert_verdict(base, WRITE, "/h/.local", "allow");
    assert_subtree(base, WRITE, "/h/.local", "deny");
    assert_subtree(base, WRITE, "/h/.local/share", "allow");
    assert_subtree(base, WRITE, "/h/.config", "ask");

    g_autoptr(Policy) granted = policy_new(base);
    ADD(granted, RULE(ALLOW, WRITE, "/h/.config/gh/hosts.yml"), .deliberate = true);
    assert_subtree(granted, WRITE, "/h/.config", "allow");
    assert_subtree(granted, WRITE, "/h", "deny");
    assert_subtree(base, WRITE, "/h/.config", "ask");
}

/* Few enough that random rules overlap, and that each property can be checked on them all. */
static const char *const paths[] = {"/",         "/a",     "/ab",         "/a.lock",   "/a/a", "/a/b",
                                    "/a/b.lock", "/a/b/a", "/a/b/a.lock", "/a.lock/a", "/ab/a"};

static Rule random_rule(Effect effect) {
    static const gint64 expiries[] = {0, 0, 0, NOW - 1, NOW + 1};
    return (Rule){
        .effect = effect,
        .kind = g_test_rand_int_range(KIND_READ, KIND_EXEC + 1),
        .target = (char *)PICK(paths),
        .expires = PICK(expiries),
        .deliberate = g_test_rand_bit(),
        .is_file = g_test_rand_bit(),
    };
}

static Policy *random_policy(void) {
    static const Effect effects[] = {EFFECT_PROTECT, EFFECT_DENY,  EFFECT_ASK,   EFFECT_ASK,  EFFECT_QUIET,
                                     EFFECT_ALLOW,   EFFECT_ALLOW, EFFECT_ALLOW, EFFECT_ALLOW};
    Policy *policy = policy_new(NULL);
    for (int left = g_test_rand_int_range(0, MAX_RULES); left > 0; left--) {
        Rule rule = random_rule(PICK(effects));
        policy_add(policy, &rule);
    }
    return policy;
}

static Policy *with_rule(Policy *below, Rule rule) {
    Policy *policy = policy_new(below);
    policy_add(policy, &rule);
    return policy;
}

typedef void (*Property)(Policy *policy, Kind kind, const char *path);

static void check_everywhere(gconstpointer property) {
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Policy) policy = random_policy();
        for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
            for (Kind kind = KIND_READ; kind <= KIND_EXEC; kind++)
                ((Property)property)(policy, kind, paths[i]);
    }
}

static bool allows(const Policy *policy, Kind kind, const char *path, bool subtree) {
    return decide(policy, kind, path, subtree).verdict == VERDICT_ALLOW;
}

static void rules_act_one_way(Policy *policy, Kind kind, const char *path) {
    bool subtree = g_test_rand_bit();
    g_autoptr(Policy) wider = with_rule(policy, random_rule(EFFECT_ALLOW));
    g_autoptr(Policy) narrower = with_rule(policy, random_rule(g_test_rand_int_range(EFFECT_PROTECT, EFFECT_ALLOW)));
    g_assert_cmpint(allows(wider, kind, path, subtree), >=, allows(policy, kind, path, subtree));
    g_assert_cmpint(allows(narrower, kind, path, subtree), <=, allows(policy, kind, path, subtree));
}

static void nothing_lifts_a_bar(Policy *policy, Kind kind, const char *path) {
    Rule bar = {.effect = g_test_rand_bit() ? EFFECT_PROTECT : EFFECT_DENY, .kind = kind, .target = (char *)path};
    g_autoptr(Policy) barred = with_rule(policy, bar);
    g_autoptr(Policy) granted = with_rule(barred, random_rule(EFFECT_ALLOW));
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (path_within(paths[i], path))
            g_assert_cmpint(decide(granted, kind, paths[i], false).verdict, ==, VERDICT_DENY);
        if (path_within(path, paths[i]))
            g_assert_cmpint(decide(granted, kind, paths[i], true).verdict, ==, VERDICT_DENY);
    }
}

static void allowed_implies_readable(Policy *policy, Kind kind, const char *path) {
    g_assert_cmpint(allows(policy, KIND_READ, path, false), >=, allows(policy, kind, path, false));
}

static void naming_answers_an_ask(Policy *policy, Kind kind, const char *path) {
    Rule answer = {.effect = EFFECT_ALLOW, .kind = kind, .target = (char *)path, .deliberate = true};
    g_autoptr(Policy) answered = with_rule(policy, answer);
    if (decide(policy, kind, path, false).verdict == VERDICT_ASK)
        g_assert_true(allows(answered, kind, path, false));
}

static void subtree_is_no_wider(Policy *policy, Kind kind, const char *path) {
    g_assert_cmpint(decide(policy, kind, path, true).verdict, >=, decide(policy, kind, path, false).verdict);
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    for (guint i = 0; allows(policy, kind, path, true) && i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect < EFFECT_ALLOW && path_below(rule->target, path) && kind_includes(kind, rule->kind) &&
            !rule->expires)
            g_assert_true(allows(policy, kind, rule->target, false));
    }
}

static void order_and_layers_do_not_matter(Policy *policy, Kind kind, const char *path) {
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    g_autoptr(Policy) lower = policy_new(NULL);
    g_autoptr(Policy) upper = policy_new(lower);
    while (rules->len)
        policy_add(g_test_rand_bit() ? lower : upper,
                   g_ptr_array_remove_index(rules, g_test_rand_int_range(0, rules->len)));
    bool subtree = g_test_rand_bit();
    g_assert_cmpint(decide(upper, kind, path, subtree).verdict, ==, decide(policy, kind, path, subtree).verdict);
}

static void test_order_of_host_rules_does_not_matter(void) {
    static const char *const targets[] = {"*", "*:443", "*.example.com", "*.example.com:443", "a.example.com"};
    for (int round = 0; round < ROUNDS; round++) {
        Rule rules[4];
        for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
            Effect effect = g_test_rand_bit() ? EFFECT_ASK : EFFECT_ALLOW;
            rules[i] = (Rule){.effect = effect, .kind = KIND_NET, .target = (char *)PICK(targets), .deliberate = true};
        }

        g_autoptr(Policy) forwards = policy_new(NULL);
        g_autoptr(Policy) backwards = policy_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
            policy_add(forwards, &rules[i]);
            policy_add(backwards, &rules[G_N_ELEMENTS(rules) - 1 - i]);
        }

        Verdict verdict = decide(forwards, KIND_NET, "a.example.com:443", false).verdict;
        g_assert_cmpint(decide(backwards, KIND_NET, "a.example.com:443", false).verdict, ==, verdict);

        ADD(forwards, RULE(ALLOW, NET, "a.example.com:443"), .deliberate = true);
        assert_verdict(forwards, NET, "a.example.com:443", "allow");
    }
}

void add_tests(void) {
    fixture_add("/policy/random/order-of-host-rules-does-not-matter", test_order_of_host_rules_does_not_matter);
    fixture_add("/policy/allow", test_allow);
    fixture_add("/policy/precedence", test_precedence);
    fixture_add("/policy/bar-on-read-bars-all", test_bar_on_read_bars_all);
    fixture_add("/policy/only-naming-lifts-an-ask", test_only_naming_lifts_an_ask);
    fixture_add("/policy/quiet", test_quiet);
    fixture_add("/policy/expiry", test_expiry);
    fixture_add("/policy/siblings", test_siblings);
    fixture_add("/policy/subtree", test_subtree);
    g_test_add_data_func("/policy/random/rules-act-one-way", rules_act_one_way, check_everywhere);
    g_test_add_data_func("/policy/random/nothing-lifts-a-bar", nothing_lifts_a_bar, check_everywhere);
    g_test_add_data_func("/policy/random/allowed-implies-readable", allowed_implies_readable, check_everywhere);
    g_test_add_data_func("/policy/random/naming-answers-an-ask", naming_answers_an_ask, check_everywhere);
    g_test_add_data_func("/policy/random/subtree-is-no-wider", subtree_is_no_wider, check_everywhere);
    g_test_add_data_func("/policy/random/order-and-layers-do-not-matter", order_and_layers_do_not_matter,
                         check_everywhere);
}
