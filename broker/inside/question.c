/* why and request: the judge's verdict for the caller as it is now, and a prompt ahead of the call that would need it.
 */
#include "broker/inside/inside_parts.h"

#include "broker/call/resolve.h"
#include "broker/inside/named.h"
#include "broker/judge/content_facts.h"
#include "policy/config/target.h"
#include "policy/rules/secret_target.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"

#include <string.h>

typedef struct {
    Kind kind;
    const char *target;
    Outcome outcome;
} Question;

/*
 * The caller has resolved the target, with its own rights. The broker can follow links in /proc that the run cannot, so
 * it says nothing of where one leads.
 */
static bool read_question(Exchange *exchange, Question *question) {
    question->target = exchange->operands[1];
    if (!kind_parse(exchange->operands[0], &question->kind, &exchange->error))
        return false;

    g_autofree char *stored = target_parse(question->kind, question->target, "/", NULL, NULL);
    if (g_strcmp0(stored, question->target) != 0)
        return fail(&exchange->error, "%s is no %s target, or leads elsewhere", question->target,
                    kind_name(question->kind));
    return true;
}

/* Like access_inquire(), but it uses nothing, so no grant counts as used. */
static Outcome inquire(const Exchange *exchange, Inquiry *inquiry) {
    Call *call = exchange->call;
    Subject subject = actor_subject(call_actor(call), exchange->inside->asker->subject);
    Outcome outcome = inquiry_judge(inquiry, &subject, call->pass.policy);
    if (outcome.verdict != VERDICT_ALLOW)
        call->pass.refusal = inquiry_refusal(inquiry, &outcome);
    return outcome;
}

static Outcome judge_path(const Exchange *exchange, Kind kind, const char *path, Content content) {
    g_auto(Target) target = TARGET_INIT;
    resolve_canonical(path, &target);

    FileUse use = {.action = action_of_kind(kind), .is_open = kind == KIND_READ || kind == KIND_MASK};
    FileInquiry file;
    file_inquiry_init(&file, &exchange->inside->access->sources, exchange->call, &use, &target);
    file.inquiry.facts.content = content;
    file.inquiry.facts.maskable = content_facts_maskable(&file, exchange->call->pass.policy);
    if (kind == KIND_SOCKET)
        file.inquiry.facts.owner = OWNER_OTHER;
    return inquire(exchange, &file.inquiry);
}

/* Of several secrets with one name, a real request could use whichever has the best claim to the host. */
static SecretHome find_home(Vault *vault, const char *target) {
    g_auto(SecretTarget) wanted = secret_target_split(target);
    g_autoptr(GPtrArray) secrets = vault_list(vault);

    SecretHome best = HOME_ELSEWHERE;
    for (guint i = 0; i < secrets->len && best != HOME_HERE; i++) {
        const Secret *secret = secrets->pdata[i];
        SecretHome home = secret_home(secret, wanted.endpoint);
        if (g_strcmp0(secret->name, wanted.name) == 0 && home != HOME_ELSEWHERE)
            best = home;
    }
    return best;
}

static Outcome judge_question(const Exchange *exchange, Kind kind, const char *target) {
    if (target[0] == '/')
        return judge_path(exchange, kind, target, CONTENT_OTHER);

    NamedInquiry named;
    named_inquiry_init(&named, kind, target);
    if (kind_is_secret(kind))
        named.inquiry.facts.home = find_home(exchange->inside->vault, target);
    return inquire(exchange, &named.inquiry);
}

/* Whether the facts have to be gathered again, since the daemon has now said who made a name in /tmp. */
static bool has_learned_more(const Exchange *exchange) {
    return exchange->call->pass.refusal.target && access_may_have_changed(exchange->inside->access, exchange->call);
}

static void add_verdict(Exchange *exchange, const Question *question, Verdict verdict, const char *reason,
                        const char *unit) {
    const Asker *asker = exchange->inside->asker;
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "verdict", verdict_name(verdict));
    field_bytes(&fields, "reason", reason);
    field_text(&fields, "agent", asker->agent);
    field_bytes(&fields, "project", asker->subject->project);
    field_text(&fields, "kind", kind_name(question->kind));
    field_bytes(&fields, "target", question->target);
    field_bytes(&fields, "asks_for", unit);

    const Rule *rule = question->outcome.rule;
    if (rule) {
        field_bytes(&fields, "origin", rule->origin);
        field_text(&fields, "rule_kind", kind_name(rule->kind));
        field_bytes(&fields, "rule_target", rule->target);
    }
    g_variant_builder_add(&exchange->records, "a{sv}", &fields);
}

Result method_why(Exchange *exchange) {
    Question question;
    if (!read_question(exchange, &question))
        return result_of(0);

    question.outcome = judge_question(exchange, question.kind, question.target);
    if (has_learned_more(exchange))
        return result_again();

    const Pass *pass = &exchange->call->pass;
    const Subject *subject = exchange->inside->asker->subject;
    bool asks = question.outcome.verdict == VERDICT_ASK;
    g_autofree char *unit = asks ? refusal_unit(&pass->refusal, subject, pass->policy) : NULL;
    g_autofree char *reason = words_verdict(&question.outcome, question.target, unit);
    add_verdict(exchange, &question, question.outcome.verdict, reason, unit);
    return result_of(0);
}

/* A run gets no prompt that a call of its own could not bring about. Only the user widens one. */
static bool is_pattern(const Question *question) {
    if (question->target[0] == '/')
        return false;
    return strchr(question->target, '*') || (question->kind == KIND_NET && strchr(question->target, '/'));
}

/* The prompt for a draft shows the new content, and its answer holds for that content alone. */
static bool would_get_draft(const Exchange *exchange, const Question *question) {
    if (question->outcome.verdict != VERDICT_ASK || question->kind != KIND_WRITE)
        return false;
    return judge_path(exchange, question->kind, question->target, CONTENT_DEFERRED).reason == REASON_DRAFT;
}

static void add_allow(Exchange *exchange, const Question *question) {
    Kind kind = question->outcome.reason == REASON_MASKED ? KIND_MASK : question->kind;
    g_autofree char *action = words_action(kind, question->target);
    g_autofree char *reason = g_strdup_printf("%s may %s", exchange->inside->asker->agent, action);
    add_verdict(exchange, question, VERDICT_ALLOW, reason, NULL);
}

/* As for any call, the answer itself allows nothing: it changes the grants, and the request is judged again. */
Result method_request(Exchange *exchange) {
    Question question;
    if (!read_question(exchange, &question))
        return result_of(0);
    if (is_pattern(&question)) {
        (void)fail(&exchange->error, "%s is a pattern; ask for one thing by its name", question.target);
        return result_of(0);
    }

    question.outcome = judge_question(exchange, question.kind, question.target);
    if (has_learned_more(exchange))
        return result_again();

    /* Whoever asks for a folder means what is in it, and of this one the judge has allowed only the names. */
    if (question.outcome.reason == REASON_PUBLIC_LISTING) {
        (void)fail(&exchange->error, "%s is too broad to ask for; name a file or folder in it", question.target);
        return result_of(0);
    }
    if (would_get_draft(exchange, &question)) {
        (void)fail(&exchange->error, "%s cannot be asked for ahead; write it, and the user is shown the change",
                   question.target);
        return result_of(0);
    }
    if (question.outcome.verdict == VERDICT_ALLOW) {
        add_allow(exchange, &question);
        return result_of(0);
    }

    const Asker *asker = exchange->inside->asker;
    AskResult result = ASK_REFUSED;
    if (question.outcome.verdict == VERDICT_ASK) {
        int r = asker_ask_with_reason(asker, exchange->call, exchange->operands[2], &result);
        if (r < 0)
            return result_of(r);
    }
    if (result == ASK_CHANGED)
        return result_again();

    g_autofree char *reason = asker_count_and_explain(asker, exchange->call, result);
    add_verdict(exchange, &question, VERDICT_DENY, reason, NULL);
    return result_of(0);
}
