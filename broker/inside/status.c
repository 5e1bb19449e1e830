/* status: a record of the run, then one of each rule that holds for the caller, then one of each denial so far. */
#include "broker/inside/inside_parts.h"

#include "broker/inside/named.h"
#include "broker/report/quotes.h"
#include "protocol/protocol.h"

static void add_run(Exchange *exchange) {
    const Asker *asker = exchange->inside->asker;
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "type", "run");
    field_text(&fields, "agent", asker->agent);
    field_bytes(&fields, "project", asker->subject->project);
    field_text(&fields, "subject", party_name(quote_party(call_actor(exchange->call))));

    /* This is what the run gets where no rule speaks. */
    field_text(&fields, "verdict", verdict_name(asker->no_ask ? VERDICT_DENY : VERDICT_ASK));
    g_variant_builder_add(&exchange->records, "a{sv}", &fields);
}

static Verdict verdict_of(Effect effect) {
    if (effect == EFFECT_ALLOW)
        return VERDICT_ALLOW;
    return effect == EFFECT_ASK ? VERDICT_ASK : VERDICT_DENY;
}

/* An allow may lie under a deny. */
static bool allow_holds(const Subject *subject, const Policy *policy, const Rule *rule) {
    NamedInquiry named;
    named_inquiry_init(&named, rule->kind, rule->target);
    named.inquiry.facts.content = CONTENT_OTHER;
    named.inquiry.facts.secrecy = SECRECY_SECRET;
    named.inquiry.facts.home = HOME_HERE;
    return inquiry_judge(&named.inquiry, subject, policy).verdict != VERDICT_DENY;
}

/* The profiles name hundreds of places that this computer does not have. */
static bool is_worth_listing(const Subject *subject, const Policy *policy, const Rule *rule) {
    if (!rule_is_for(rule, subject->role, subject->server))
        return false;
    if (rule->effect == EFFECT_GUARD || rule->effect == EFFECT_QUIET)
        return false;
    if (rule->expires && rule->expires <= g_get_real_time())
        return false;
    if (!rule->grant && rule->target[0] == '/' && access(rule->target, F_OK) < 0)
        return false;
    return rule->effect != EFFECT_ALLOW || allow_holds(subject, policy, rule);
}

static void add_rule(Exchange *exchange, const Rule *rule) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "type", "rule");
    field_text(&fields, "verdict", verdict_name(verdict_of(rule->effect)));
    field_text(&fields, "kind", kind_name(rule->kind));
    field_bytes(&fields, "target", rule->target);
    field_bytes(&fields, "source", rule->origin);
    g_variant_builder_add(&exchange->records, "a{sv}", &fields);
}

static void add_denial(Exchange *exchange, const Denial *denial) {
    Denied denied = {
        .kind = denial->kind,
        .target = denial->target,
        .by = denial->by,
        .grant = denial->grant,
        .origin = denial->origin,
        .was_refused = denial->was_refused,
    };
    g_autofree char *target = quote_text(denial->target);
    g_autofree char *reason = explain_decider(&denied);
    g_autofree char *note = explain_note(exchange->inside->asker->link, &denied);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "type", "denial");
    field_text(&fields, "verdict", verdict_name(VERDICT_DENY));
    field_text(&fields, "kind", kind_name(denial->kind));
    field_bytes(&fields, "target", target);
    field_text(&fields, "subject", party_name(denial->party));
    field_bytes(&fields, "reason", reason);
    field_bytes(&fields, "note", note);
    field_number(&fields, "count", denial->count);
    g_variant_builder_add(&exchange->records, "a{sv}", &fields);
}

Result method_status(Exchange *exchange) {
    add_run(exchange);

    Subject subject = actor_subject(call_actor(exchange->call), exchange->inside->asker->subject);
    const Policy *policy = exchange->call->pass.policy;
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    for (guint i = 0; i < rules->len; i++)
        if (is_worth_listing(&subject, policy, rules->pdata[i]))
            add_rule(exchange, rules->pdata[i]);

    g_autoptr(GArray) denials = denials_list(exchange->inside->asker->denials);
    for (guint i = 0; i < denials->len; i++)
        add_denial(exchange, &g_array_index(denials, Denial, i));
    return result_of(0);
}
