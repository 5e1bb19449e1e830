/* The judge's steps for lending a secret. It goes only to a host that a rule or grant has named with it. */
#include "policy/rules/judge_parts.h"
#include "policy/rules/secret_target.h"

static bool has_expired(const Rule *rule, gint64 now) {
    return rule->expires && rule->expires <= now;
}

static char *host_of(const Rule *rule, guint16 *port) {
    g_auto(SecretTarget) target = secret_target_split(rule->target);
    return net_host(target.endpoint, port);
}

bool judge_rule_binds(const Rule *rule, gint64 now) {
    if (!kind_is_secret(rule->kind) || has_expired(rule, now))
        return false;
    return rule->effect == EFFECT_ALLOW || (rule->effect == EFFECT_ASK && !rule->is_untrusted);
}

/* A rule for every host would let the run choose where the secret goes, unless the secret's source has chosen. */
static bool binds_case(const Rule *rule, const void *data) {
    const Case *c = data;
    if (!rule_is_for(rule, c->subject->role, c->subject->server))
        return false;
    if (!judge_rule_binds(rule, c->facts->now) || !secret_target_covers(rule->target, c->target))
        return false;

    g_autofree char *host = host_of(rule, NULL);
    if (!g_str_equal(host, SECRET_OWN_HOSTS) || c->facts->home == HOME_HERE)
        return true;

    /* The prompt names the host, so that the user chooses. */
    return c->facts->home == HOME_CLAIMED && rule->effect == EFFECT_ASK;
}

static bool allows_case(const Rule *rule, const void *data) {
    const Case *c = data;
    return rule->effect == EFFECT_ALLOW && kind_includes(rule->kind, c->kind) && binds_case(rule, c);
}

Outcome judge_secret(const Case *c) {
    Outcome outcome = outcome_for(c, c->kind, c->target);
    if (outcome.verdict == VERDICT_DENY)
        return outcome;

    const Rule *binding = policy_find_credential_rule(c->policy, binds_case, c);
    if (!binding || c->facts->home == HOME_ELSEWHERE)
        return outcome_new(VERDICT_DENY, REASON_NOT_BOUND, c->kind);

    if (outcome.verdict != VERDICT_ALLOW || binds_case(outcome.rule, c))
        return outcome;

    /* An allow that binds nothing must not answer for another rule that only asks. */
    outcome.rule = policy_find_credential_rule(c->policy, allows_case, c);
    if (outcome.rule)
        return outcome;
    return (Outcome){.verdict = VERDICT_ASK, .reason = REASON_RULE, .rule = binding, .kind = c->kind};
}

/* "localhost" with no port would open every service on this computer. */
static bool opens_host(const Rule *rule, const void *data) {
    const Query *query = data;
    if (!rule_is_for(rule, query->role, query->server))
        return false;
    if (rule->effect != EFFECT_ALLOW || has_expired(rule, query->now))
        return false;

    guint16 port;
    g_autofree char *host = host_of(rule, &port);
    if (g_str_equal(host, SECRET_OWN_HOSTS) || (g_str_equal(host, NET_LOOPBACK) && port == 0))
        return false;

    g_autofree char *endpoint = net_target(host, query->any_port ? 0 : port);
    return net_covers(endpoint, query->target);
}

/* Whoever lets a run act as them at a host has let it reach that host. */
Outcome except_credential_host(const Policy *policy, const Query *query, Outcome ask) {
    if (ask.rule)
        return ask;

    ask.rule = policy_find_credential_rule(policy, opens_host, query);
    return ask.rule ? allow_instead(ask, REASON_GOES_WITH_CREDENTIAL) : ask;
}
