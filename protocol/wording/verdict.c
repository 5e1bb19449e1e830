/* Says what gives a verdict. */
#include "protocol/wording/words.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/rules/scratch.h"

static char *describe_rule(const Rule *rule) {
    static const char *const verbs[] = {
        [EFFECT_DENY] = "denies",  [EFFECT_ASK] = "guards",           [EFFECT_GUARD] = "guards",
        [EFFECT_ALLOW] = "allows", [EFFECT_QUIET] = "quietly denies",
    };

    if (rule->effect == EFFECT_PROTECT)
        return g_strdup_printf("%s is protected, whatever is granted (%s)", rule->target, rule->origin);
    if (rule->audience == AUDIENCE_COMMANDS)
        return g_strdup_printf("%s is the agent's alone, whatever is granted (%s)", rule->target, rule->origin);
    return g_strdup_printf("%s %s %s %s", rule->origin, verbs[rule->effect], kind_name(rule->kind), rule->target);
}

/* What follows the target's name, for a verdict that no rule gives. NULL where the rules say all that there is. */
static const char *describe_reason(Reason reason) {
    switch (reason) {
    case REASON_RULE:
    case REASON_PRIVATE:
    case REASON_NO_RULE:
    case REASON_QUIET_RULE:
    case REASON_TOO_BROAD:
    case REASON_MASKED:
        return NULL;
    case REASON_PROTECTED:
        return "is protected, whatever is granted";
    case REASON_OTHER_PROCESS:
        return "belongs to a process outside the run, or to the kernel, and no grant opens it";
    case REASON_OWN_PROCESS:
        return "is the run's own process";
    case REASON_SYSTEM_INFORMATION:
        return "is information about the system, which every run may read";
    case REASON_HARMLESS_DEVICE:
        return "is a harmless device, which every run may use";
    case REASON_OWN_TERMINAL:
        return "is the run's own terminal";
    case REASON_PUBLIC_LISTING:
        return "is a folder that every run may list";
    case REASON_NEW_SCRATCH:
        return "does not exist, and a run may make new names in a temporary folder";
    case REASON_DISPENSABLE:
        return "is something that programs do without, so making it is refused with no prompt";
    case REASON_NOT_BOUND:
        return "is not bound: no rule or grant names that secret with that host";
    case REASON_GOES_WITH_CREDENTIAL:
        return "is a host at which a secret or key of yours may be used";
    case REASON_NO_SECRET:
        return "holds no secret: it is as it was committed, or does not exist yet";
    case REASON_PRIVATE_ADDRESS:
        return "cannot be reached from another machine";
    case REASON_EDITOR_PROBE:
        return "is a name that Vim only tries out, and is never asked for";
    default:
        /* The other reasons rest on what a live run has done or holds, and a new one has done nothing. */
        return "needs no rule";
    }
}

static char *describe_cause(const Outcome *outcome, const char *target) {
    const char *without_rule = describe_reason(outcome->reason);
    bool rule_protects = outcome->reason == REASON_PROTECTED && outcome->rule;
    if (without_rule && !rule_protects)
        return g_strdup_printf("%s %s", target, without_rule);

    if (outcome->rule)
        return describe_rule(outcome->rule);
    return g_strdup_printf("no rule or grant covers %s", target);
}

char *words_verdict(const Outcome *outcome, const char *target, const char *unit) {
    g_autofree char *cause = describe_cause(outcome, target);
    if (outcome->reason == REASON_MASKED)
        return g_strconcat(cause, ", so a run reads stand-ins in place of its secrets", NULL);
    if (outcome->reason == REASON_TOO_BROAD)
        return g_strconcat(cause, ", and it is too broad to ask for", NULL);

    if (!unit)
        return g_steal_pointer(&cause);

    bool could_be_own = !outcome->rule && scratch_root(unit) && !path_within(unit, places_home());
    const char *caveat = could_be_own ? ", unless the agent itself creates or created it" : "";
    if (outcome->mask_offer != MASK_OFFER_NONE)
        caveat = ", and would offer to allow it without secrets";
    return g_strdup_printf("%s; a prompt would be for %s%s", cause, unit, caveat);
}
