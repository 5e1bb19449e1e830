/* Where reading a file would ask, a mask rule lets the run read it with stand-ins for its secrets. */
#include "base/path.h"
#include "policy/rules/judge_parts.h"

static Outcome outcome_of_mask_rules(const Case *c) {
    return outcome_for(c, KIND_MASK, c->target);
}

/* A view of a key or a database is of no use, so a rule for a folder leaves those to be asked for. */
static bool rule_serves(const Case *c, const Rule *allow) {
    return c->facts->maskable == MASKABLE_KNOWN_FORM || g_str_equal(allow->target, c->target);
}

/* One answer covers .env, .env.local and the rest of a project. Only a grant that names the file lifts an ask rule. */
static MaskOffer offer_for(const Case *c, const Outcome *mask) {
    const char *project = c->subject->project;
    if (!mask->rule && project && path_below(c->target, project))
        return MASK_OFFER_PROJECT;
    return MASK_OFFER_FILE;
}

Outcome except_masked(const Case *c, Outcome ask) {
    if (c->action != ACTION_READ || c->facts->maskable == MASKABLE_NOT)
        return ask;

    Outcome mask = outcome_of_mask_rules(c);
    if (mask.verdict == VERDICT_ALLOW && rule_serves(c, mask.rule)) {
        ask.kind = KIND_MASK;
        ask.rule = mask.rule;
        return allow_instead(ask, REASON_MASKED);
    }

    /* With no rule, the prompt is for the folder that the file lies in. */
    if (mask.verdict == VERDICT_ASK && ask.rule && c->facts->maskable == MASKABLE_KNOWN_FORM)
        ask.mask_offer = offer_for(c, &mask);
    return ask;
}

/* The verdict where a person names the kind. What denies a file denies its view. */
Outcome judge_mask(const Case *c) {
    Case reading = *c;
    reading.action = ACTION_READ;
    reading.kind = KIND_READ;

    Outcome outcome = judge_file(&reading);
    if (outcome.verdict == VERDICT_DENY && outcome.reason != REASON_TOO_BROAD && outcome.missing == FACT_NONE)
        return outcome;
    if (outcome.reason == REASON_MASKED)
        return outcome;

    Outcome mask = outcome_of_mask_rules(c);
    bool is_passed_over = outcome.verdict == VERDICT_ASK && c->facts->maskable != MASKABLE_NOT;
    if (mask.verdict == VERDICT_ALLOW && is_passed_over)
        return outcome_new(VERDICT_ASK, REASON_NO_RULE, KIND_MASK);
    return mask;
}
