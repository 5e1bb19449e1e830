#include "broker/judge/consent.h"

#include "broker/client/methods.h"
#include "broker/report/quotes.h"
#include "policy/rules/secret_target.h"
#include "protocol/wording/words.h"

enum { HTTPS_PORT = 443 };

static bool names_path(const char *target) {
    g_auto(SecretTarget) parts = secret_target_split(target);
    return parts.path != NULL;
}

/* An allow has to be as narrow as the rule that asks, or it would not lift that rule. */
static char *unit_of_secret(const char *target, const Rule *asker) {
    g_auto(SecretTarget) wanted = secret_target_split(target);
    g_auto(SecretTarget) asked = secret_target_split(asker ? asker->target : "*");

    guint16 port;
    guint16 asked_port;
    g_autofree char *host = net_host(wanted.endpoint, &port);
    g_free(net_host(asked.endpoint, &asked_port));
    bool port_goes_without_saying = port == HTTPS_PORT && asked_port == 0;
    return secret_target_join(wanted.name, host, port_goes_without_saying ? 0 : port, asked.path);
}

static char *unit_of(const Wish *wish, const Refusal *refusal) {
    const Rule *asker = refusal->outcome.verdict == VERDICT_ASK ? refusal->outcome.rule : NULL;
    Kind kind = refusal->outcome.kind;
    if (wish->unit && (!asker || target_covers(kind, asker->target, wish->unit)))
        return g_strdup(wish->unit);
    if (!kind_is_secret(kind) || (wish->unit && names_path(wish->unit)))
        return NULL;
    return unit_of_secret(refusal->target, asker);
}

static const char *describe_refuser(const Outcome *outcome, AskResult result) {
    if (outcome->reason == REASON_NOT_BOUND)
        return "no rule or grant binds that secret to that host";
    if (outcome->verdict == VERDICT_DENY)
        return outcome->rule && outcome->rule->grant ? "the user has denied it" : "a rule denies it";
    if (result == ASK_TIMEOUT)
        return "the user did not answer in time";
    return "the user could not be asked";
}

static bool refuse(const Consent *consent, Call *call, AskResult result, GError **error) {
    const Asker *asker = consent->asker;
    Refusal *refusal = &call->pass.refusal;
    const Outcome *outcome = &refusal->outcome;
    g_autofree char *unit = refusal_unit(refusal, asker->subject, call->pass.policy);

    /* A run can name any number of paths, and one denial stands for them all. */
    if (outcome->reason == REASON_NOT_BOUND) {
        g_free(refusal->target);
        refusal->target = g_strdup(unit);
    }
    if (outcome->verdict == VERDICT_ASK)
        asker_count_unanswered(asker, call, result);
    else
        asker_count_denial(asker, call);

    g_autofree char *action = words_action(outcome->kind, unit);
    g_autofree char *command = words_grant_command(asker->agent, asker->subject->project, outcome->kind, unit);
    g_autofree char *note = asker_find_note(asker, call, result);
    g_autofree char *shown_note = words_visible(note ? note : "");
    g_autofree char *noted = note ? g_strdup_printf(", with the note \"%s\"", shown_note) : g_strdup("");
    return fail(error, "%s may not %s: %s%s. The user can allow it, in another terminal, with: %s", asker->agent,
                action, describe_refuser(outcome, result), noted, command);
}

bool consent_obtain(const Consent *consent, Wish *wish, GError **error) {
    static const atomic_int never_interrupted;
    for (;;) {
        Call call = {.author = wish->author};
        Pass *pass = &call.pass;
        pass->policy = grant_cache_policy(consent->asker->grants, &pass->generation);
        if (access_inquire(consent->access, &call, &wish->inquiry)) {
            pass_clear(pass);
            return true;
        }

        pass->refusal.unit = unit_of(wish, &pass->refusal);
        pass->refusal.warning = wish->warning;
        AskResult result = ASK_REFUSED;
        if (pass->refusal.outcome.verdict == VERDICT_ASK) {
            g_autoptr(GPtrArray) calls = g_ptr_array_new();
            g_ptr_array_add(calls, &call);
            result =
                asker_ask_together(consent->asker, calls, wish->interruption ? wish->interruption : &never_interrupted);
        }

        /* The answer itself allows nothing: it changes the grants, and the wish is judged again. */
        if (result != ASK_CHANGED)
            refuse(consent, &call, result, error);
        pass_clear(pass);
        if (result != ASK_CHANGED)
            return false;
    }
}

void consent_log_use(const Consent *consent, const Wish *wish, const char *method, const char *path) {
    const Capability *capability = &wish->inquiry.capability;
    g_autofree char *target = g_strndup(capability->target, strcspn(capability->target, "/"));
    g_autofree char *without_query = path ? g_strndup(path, strcspn(path, "?#")) : NULL;
    g_autofree char *command = quote_command(&wish->author->actor);

    Report report = {
        .type = REPORT_SECRET,
        .kind = kind_of_action(capability->action),
        .target = target,
        .program = wish->author->program,
        .party = quote_party(&wish->author->actor),
        .command = command,
        .method = method,
        .path = without_query,
    };
    daemon_report(consent->asker->link, &report, 1);
}
