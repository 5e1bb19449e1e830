#include "broker/judge/inquiry.h"

#include "base/path.h"
#include "policy/config/unit.h"

/* The judge needs each fact at most once. */
enum { MAX_FACTS = FACT_ALIASES };

Outcome inquiry_judge(Inquiry *inquiry, const Subject *subject, const Policy *policy) {
    inquiry->facts.now = g_get_real_time();
    Outcome outcome = judge(subject, &inquiry->capability, &inquiry->facts, policy);

    for (int found = 0; found < MAX_FACTS && outcome.missing != FACT_NONE && inquiry->find; found++) {
        inquiry->find(outcome.missing, &inquiry->facts, inquiry->data);
        outcome = judge(subject, &inquiry->capability, &inquiry->facts, policy);
    }
    return outcome;
}

char *inquiry_target(const Inquiry *inquiry, const Outcome *outcome) {
    if (!outcome->alias)
        return g_strdup(inquiry->capability.target);
    if (outcome->kind == KIND_NET)
        return net_target(outcome->alias, inquiry->facts.port);
    return g_strdup(outcome->alias);
}

static bool is_routine(const Inquiry *inquiry, const Outcome *outcome) {
    switch (outcome->reason) {
    case REASON_OTHER_PROCESS: /* Tools like ps try every process. */
    case REASON_NO_SERVER:
    case REASON_EDITOR_PROBE:
    case REASON_GIT_COPIES:
    case REASON_DISPENSABLE:
    case REASON_PUBLIC_HALF:
        return true;
    case REASON_QUIET_RULE: /* libc tries the name services at every lookup. */
        return outcome->kind == KIND_SOCKET || inquiry->facts.may_only_sort;
    default:
        return inquiry->facts.may_only_sort;
    }
}

Refusal inquiry_refusal(const Inquiry *inquiry, const Outcome *outcome) {
    Refusal refusal = {.outcome = *outcome, .is_routine = is_routine(inquiry, outcome)};

    /* A call that moves a directory asks for the thing inside it that a rule names. */
    const Rule *rule = outcome->rule;
    bool asks_for_inner = outcome->verdict == VERDICT_ASK && kind_is_file(outcome->kind) && rule &&
                          path_below(rule->target, inquiry->capability.target);
    refusal.target = asks_for_inner ? g_strdup(rule->target) : inquiry_target(inquiry, outcome);

    bool is_by_name = outcome->alias || !inquiry->facts.address;
    if (outcome->kind == KIND_NET && is_by_name)
        refusal.host = net_host(refusal.target, NULL);
    return refusal;
}

char *refusal_unit(const Refusal *refusal, const Subject *subject, const Policy *policy) {
    const Outcome *outcome = &refusal->outcome;
    if (refusal->unit)
        return g_strdup(refusal->unit);
    if (kind_is_file(outcome->kind))
        return unit_for_path(subject, policy, refusal->target, outcome->rule);

    /* The prompt is for the port, and offers to keep it to this computer. */
    if (outcome->kind == KIND_LISTEN)
        return g_strdup(net_listen_port(refusal->target));

    /* A host is asked for with all its ports, unless a rule asks: an allow has to be as narrow as that to lift it. */
    if (refusal->host && !outcome->rule)
        return g_strdup(refusal->host);
    return g_strdup(refusal->target);
}
