/* The judge: examples of each step, and properties that hold for random rules, facts and actions. */
#include "policy/rules/judge.h"
#include "tests/unit/fixture.h"
#include "tests/unit/shipped.h"

#include <sys/stat.h>

enum { ROUNDS = 400, CASES_PER_POLICY = 60, MAX_RULES = 8 };

static const Subject subject = {.home = "/h", .project = "/h/p", .git_dir = "/h/p/.git"};

static void add(Policy *policy, Effect effect, Kind kind, const char *target) {
    policy_add(policy, &(Rule){.effect = effect, .kind = kind, .target = (char *)target});
}

static Policy *project_policy(void) {
    Policy *policy = policy_new(shipped_policy());
    add(policy, EFFECT_ALLOW, KIND_WRITE, subject.project);
    return policy;
}

static Outcome decide(const Policy *policy, Action action, const char *target, Facts facts) {
    return judge(&subject, &(Capability){action, target}, &facts, policy);
}

#define assert_outcome(outcome, expected_verdict, expected_reason)                                                     \
    G_STMT_START {                                                                                                     \
        Outcome found = (outcome);                                                                                     \
        g_assert_cmpint(found.verdict, ==, VERDICT_##expected_verdict);                                                \
        g_assert_cmpint(found.reason, ==, REASON_##expected_reason);                                                   \
    }                                                                                                                  \
    G_STMT_END

static void test_container_is_made_unless_denied(void) {
    g_autoptr(Policy) policy = project_policy();
    Facts absent = {.type = S_IFDIR, .is_absent = true};
    assert_outcome(decide(policy, ACTION_MAKE_DIRECTORY, "/h/.local/share", absent), ALLOW, EMPTY_CONTAINER);
    assert_outcome(decide(policy, ACTION_MAKE_DIRECTORY, "/h/.local/other", absent), ASK, NO_RULE);

    add(policy, EFFECT_DENY, KIND_WRITE, "/h/.local");
    assert_outcome(decide(policy, ACTION_MAKE_DIRECTORY, "/h/.local/share", absent), DENY, RULE);
}

static void test_proc_goes_by_the_owner(void) {
    g_autoptr(Policy) policy = project_policy();
    add(policy, EFFECT_ALLOW, KIND_WRITE, "/proc/7");

    Outcome unknown = decide(policy, ACTION_READ, "/proc/7/environ", (Facts){.in_proc = true});
    assert_outcome(unknown, DENY, FACT_MISSING);
    g_assert_cmpint(unknown.missing, ==, FACT_OWNER);

    Facts other = {.in_proc = true, .owner = OWNER_OTHER};
    Facts own = {.in_proc = true, .owner = OWNER_RUN};
    Facts nobodys = {.in_proc = true, .owner = OWNER_NOBODY};
    assert_outcome(decide(policy, ACTION_READ, "/proc/7/environ", other), DENY, OTHER_PROCESS);
    assert_outcome(decide(policy, ACTION_READ, "/proc/8/environ", own), ALLOW, OWN_PROCESS);
    assert_outcome(decide(policy, ACTION_READ, "/proc/cpuinfo", nobodys), ALLOW, SYSTEM_INFORMATION);
    assert_outcome(decide(policy, ACTION_WRITE, "/proc/sys/kernel/x", nobodys), DENY, OTHER_PROCESS);
}

static void test_git_config_goes_by_its_content(void) {
    g_autoptr(Policy) policy = project_policy();
    Facts harmless = {.type = S_IFREG, .content = CONTENT_HARMLESS};
    Facts other = {.type = S_IFREG, .content = CONTENT_OTHER};

    assert_outcome(decide(policy, ACTION_PLACE, "/h/p/.git/config", harmless), ALLOW, CHECKED_CONTENT);
    assert_outcome(decide(policy, ACTION_PLACE, "/h/p/.git/config", other), ASK, RULE);
    assert_outcome(decide(policy, ACTION_PLACE, "/h/elsewhere/.git/config", harmless), ASK, NO_RULE);
}

static void test_loopback_goes_by_the_server(void) {
    g_autoptr(Policy) policy = project_policy();
    Address address;
    g_assert_true(address_parse("127.0.0.1", &address));
    Aliases none = {0};
    Facts facts = {.address = &address, .port = 80, .aliases = &none};

    facts.owner = OWNER_RUN;
    assert_outcome(decide(policy, ACTION_CONNECT, "localhost:80", facts), ALLOW, OWN_SERVER);
    facts.owner = OWNER_OTHER;
    assert_outcome(decide(policy, ACTION_CONNECT, "localhost:80", facts), ASK, NO_RULE);
    facts.owner = OWNER_NOBODY;
    assert_outcome(decide(policy, ACTION_CONNECT, "localhost:80", facts), DENY, NO_SERVER);
}

/* Random cases */

static const char *const paths[] = {
    "/",         "/h",        "/h/.local",      "/h/.local/share",  "/h/.ssh",           "/h/.ssh/key", "/h/p",
    "/h/p/a",    "/h/p/.env", "/h/p/.git",      "/h/p/.git/config", "/h/p/.git/hooks/x", "/h/p/.envrc", "/h/p/w/.git",
    "/h/q",      "/h/q/a",    "/tmp",           "/tmp/new",         "/tmp/new/a",        "/tmp/tmux-1", "/dev",
    "/dev/null", "/proc",     "/proc/7/status",
};
static const char *const hosts[] = {"a.example", "a.example:80", "*.example", "*", "localhost:80", "192.0.2.1:80"};
static const char *const ports[] = {"80", "81", "*"};

typedef struct {
    Capability capability;
    Facts facts;
    Address address;
    Aliases aliases;
} RandomCase;

static bool one_in(int count) {
    return g_test_rand_int_range(0, count) == 0;
}

static Rule random_rule(Effect effect) {
    static const Kind file_kinds[] = {KIND_READ, KIND_WRITE, KIND_EXEC, KIND_SOCKET, KIND_MASK};
    Rule rule = {.effect = effect, .deliberate = one_in(2), .kind = PICK(file_kinds), .target = (char *)PICK(paths)};

    if (one_in(5)) {
        rule.kind = KIND_NET;
        rule.target = (char *)PICK(hosts);
    } else if (one_in(10)) {
        rule.kind = KIND_LISTEN;
        rule.target = (char *)PICK(ports);
    }
    return rule;
}

static Policy *random_policy(void) {
    static const Effect effects[] = {EFFECT_PROTECT, EFFECT_DENY, EFFECT_ASK, EFFECT_ALLOW, EFFECT_ALLOW, EFFECT_QUIET};
    Policy *policy = project_policy();

    for (int count = g_test_rand_int_range(0, MAX_RULES); count > 0; count--) {
        Rule rule = random_rule(PICK(effects));
        policy_add(policy, &rule);
    }
    return policy;
}

static void make_network_case(RandomCase *random) {
    bool is_loopback = one_in(2);
    g_assert_true(address_parse(is_loopback ? "127.0.0.1" : "192.0.2.1", &random->address));
    random->aliases = (Aliases){.name = {"a.example"}, .count = one_in(2)};
    random->facts.address = &random->address;
    random->facts.aliases = &random->aliases;
    random->facts.port = 80;

    random->capability = (Capability){ACTION_CONNECT, is_loopback ? "localhost:80" : "192.0.2.1:80"};
    if (one_in(4))
        random->capability = (Capability){ACTION_LISTEN, "80"};
}

static void make_file_case(RandomCase *random) {
    static const mode_t types[] = {S_IFREG, S_IFDIR, S_IFLNK};
    const char *path = PICK(paths);
    Action action = g_test_rand_int_range(ACTION_READ, ACTION_REMOVE_DIRECTORY + 1);
    random->capability = (Capability){one_in(10) ? ACTION_CONNECT_SOCKET : action, path};

    random->facts.type = PICK(types);
    random->facts.is_absent = one_in(3);
    random->facts.is_read_only = one_in(3);
    random->facts.in_proc = g_str_has_prefix(path, "/proc");
    random->facts.content = g_test_rand_int_range(CONTENT_HARMLESS, CONTENT_OTHER + 1);
    random->facts.secrecy = one_in(2) ? SECRECY_NONE : SECRECY_SECRET;
    random->facts.maskable = g_test_rand_int_range(MASKABLE_NOT, MASKABLE_KNOWN_FORM + 1);
}

static void make_case(RandomCase *random) {
    *random = (RandomCase){.facts.owner = g_test_rand_int_range(OWNER_NOBODY, OWNER_OTHER + 1)};
    if (one_in(5))
        make_network_case(random);
    else
        make_file_case(random);
}

static Outcome judge_case(const RandomCase *random, const Policy *policy) {
    return judge(&subject, &random->capability, &random->facts, policy);
}

static void test_adding_a_deny_never_allows_more(void) {
    int narrowed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Policy) policy = random_policy();
        g_autoptr(Policy) stricter = policy_new(policy);
        Rule deny = random_rule(EFFECT_DENY);
        policy_add(stricter, &deny);

        for (int i = 0; i < CASES_PER_POLICY; i++) {
            RandomCase random;
            make_case(&random);
            bool was_allowed = judge_case(&random, policy).verdict == VERDICT_ALLOW;
            bool is_allowed = judge_case(&random, stricter).verdict == VERDICT_ALLOW;
            g_assert_true(was_allowed || !is_allowed);
            narrowed += was_allowed && !is_allowed;
        }
    }
    g_assert_cmpint(narrowed, >, 0);
}

static void test_no_exception_passes_a_denied_path(void) {
    for (int round = 0; round < ROUNDS * CASES_PER_POLICY / 10; round++) {
        RandomCase random = {.facts.owner = OWNER_RUN};
        make_file_case(&random);
        if (random.capability.action == ACTION_CONNECT_SOCKET)
            continue;

        g_autoptr(Policy) policy = random_policy();
        add(policy, EFFECT_DENY, KIND_READ, random.capability.target);
        g_assert_cmpint(judge_case(&random, policy).verdict, ==, VERDICT_DENY);
    }
}

static void test_no_rule_opens_a_protected_inode(void) {
    for (int round = 0; round < ROUNDS * CASES_PER_POLICY / 10; round++) {
        RandomCase random = {.facts = {.owner = OWNER_RUN, .protection = PROTECTION_EVERYTHING}};
        make_file_case(&random);
        random.facts.in_proc = false;

        g_autoptr(Policy) policy = random_policy();
        assert_outcome(judge_case(&random, policy), DENY, PROTECTED);
    }
}

/* Where the judge gives a verdict without a costly fact, that fact could not have changed it. */
static void test_unknown_facts_are_asked_for_or_irrelevant(void) {
    int asked_for = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Policy) policy = random_policy();
        for (int i = 0; i < CASES_PER_POLICY; i++) {
            RandomCase random;
            make_case(&random);
            Outcome informed = judge_case(&random, policy);
            g_assert_cmpint(informed.missing, ==, FACT_NONE);

            random.facts.owner = OWNER_UNKNOWN;
            random.facts.content = CONTENT_UNKNOWN;
            random.facts.secrecy = SECRECY_UNKNOWN;
            random.facts.aliases = NULL;
            Outcome uninformed = judge_case(&random, policy);
            bool needs_fact = uninformed.missing != FACT_NONE;
            g_assert_cmpint(uninformed.verdict, ==, needs_fact ? VERDICT_DENY : informed.verdict);
            asked_for += needs_fact;
        }
    }
    g_assert_cmpint(asked_for, >, 0);
}

void add_tests(void) {
    fixture_add("/judge/container-is-made-unless-denied", test_container_is_made_unless_denied);
    fixture_add("/judge/proc-goes-by-the-owner", test_proc_goes_by_the_owner);
    fixture_add("/judge/git-config-goes-by-its-content", test_git_config_goes_by_its_content);
    fixture_add("/judge/loopback-goes-by-the-server", test_loopback_goes_by_the_server);
    fixture_add("/judge/adding-a-deny-never-allows-more", test_adding_a_deny_never_allows_more);
    fixture_add("/judge/no-exception-passes-a-denied-path", test_no_exception_passes_a_denied_path);
    fixture_add("/judge/no-rule-opens-a-protected-inode", test_no_rule_opens_a_protected_inode);
    fixture_add("/judge/unknown-facts", test_unknown_facts_are_asked_for_or_irrelevant);
}
