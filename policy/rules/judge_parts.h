/* What the judge's own files share. Nothing else includes this. */
#pragma once

#include "policy/rules/judge.h"

/* The arguments of judge(). */
typedef struct {
    const Subject *subject;
    Action action;
    Kind kind;
    const char *target;
    const Facts *facts;
    const Policy *policy;
} Case;

Outcome judge_file(const Case *c);
Outcome judge_network(const Case *c);
Outcome judge_secret(const Case *c);
Outcome judge_mask(const Case *c);

/* An exception for a host: `query` is what the rules were asked about it. */
Outcome except_credential_host(const Policy *policy, const Query *query, Outcome ask);

/* What the rules are asked about any target, on behalf of the case's subject. */
static inline Query query_for(const Case *c, Kind kind, const char *target) {
    const Subject *subject = c->subject;
    return (Query){
        .kind = kind,
        .target = target,
        .role = subject->role,
        .server = subject->server,
        .now = c->facts->now,
    };
}

/* What the rules are asked about a file. */
Query query_of(const Case *c);

/* The exceptions to guards, in judge_guarded.c. Each takes an ask, and returns an ask unless it applies. */
Outcome except_no_secret(const Case *c, Outcome ask);
Outcome except_git(const Case *c, Outcome ask);
Outcome except_known_content(const Case *c, Outcome ask);

/* The same for a secret file that has a masked view, in judge_mask.c. */
Outcome except_masked(const Case *c, Outcome ask);

static inline Outcome outcome_new(Verdict verdict, Reason reason, Kind kind) {
    return (Outcome){.verdict = verdict, .reason = reason, .kind = kind};
}

/* What the rules alone say. */
static inline Outcome outcome_of_rules(const Policy *policy, const Query *query) {
    Decision decision = policy_decide(policy, query);
    Outcome outcome = {.verdict = decision.verdict, .reason = REASON_RULE, .rule = decision.rule, .kind = query->kind};

    if (!decision.rule)
        outcome.reason = REASON_NO_RULE;
    else if (decision.rule->effect == EFFECT_PROTECT)
        outcome.reason = REASON_PROTECTED;
    else if (decision.rule->audience == AUDIENCE_COMMANDS)
        outcome.reason = REASON_PRIVATE;
    else if (decision.rule->effect == EFFECT_QUIET)
        outcome.reason = REASON_QUIET_RULE;
    return outcome;
}

/* The same, for a target that is no file. */
static inline Outcome outcome_for(const Case *c, Kind kind, const char *target) {
    Query query = query_for(c, kind, target);
    return outcome_of_rules(c->policy, &query);
}

/* These three are the only ways past what the rules say, and each of them takes nothing but an ask. */

static inline Outcome allow_instead(Outcome ask, Reason exception) {
    g_assert(ask.verdict == VERDICT_ASK);
    ask.verdict = VERDICT_ALLOW;
    ask.reason = exception;
    return ask;
}

static inline Outcome deny_instead(Outcome ask, Reason reason) {
    g_assert(ask.verdict == VERDICT_ASK);
    ask.verdict = VERDICT_DENY;
    ask.reason = reason;
    return ask;
}

static inline Outcome need_fact(Outcome ask, Fact fact) {
    ask.missing = fact;
    return deny_instead(ask, REASON_FACT_MISSING);
}
