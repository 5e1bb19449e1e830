#include "protocol/answer.h"

#include "protocol/protocol.h"

/* An older daemon would ignore an option, and allow the real file. A verdict that it does not know, it refuses. */
#define VERDICT_MASKED "allow-masked"

static const struct {
    const char *name;
    Decider decider;
} results[] = {
    [ASK_CHANGED] = {"changed", DECIDER_RULE},
    [ASK_APPROVED] = {"approved", DECIDER_RULE},
    [ASK_REFUSED] = {"refused", DECIDER_RULE},
    [ASK_TIMEOUT] = {"timeout", DECIDER_TIMEOUT},
    [ASK_NOBODY] = {"nobody", DECIDER_NOBODY},
    [ASK_BUSY] = {"busy", DECIDER_BUSY},
    [ASK_UNSAVED] = {"unsaved", DECIDER_UNSAVED},
    [ASK_WITHDRAWN] = {"withdrawn", DECIDER_WITHDRAWN},
    [ASK_UNREACHABLE] = {"unreachable", DECIDER_UNREACHABLE},
    [ASK_NO_ASK] = {"no-ask", DECIDER_NO_ASK},
};

GVariant *answer_to_variant(const Answer *answer) {
    GVariantBuilder options = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&options, "by", decider_name(answer->by));
    field_bytes(&options, "target", answer->target);
    field_bytes(&options, "note", answer->note);

    const char *verdict = answer->is_masked ? VERDICT_MASKED : verdict_name(answer->verdict);
    return g_variant_new("(sssa{sv})", answer->request, verdict, scope_name(answer->scope), &options);
}

bool answer_from_variant(GVariant *arguments, Answer *answer, GError **error) {
    Answer read = {0};
    const char *verdict;
    const char *scope;
    g_autoptr(GVariant) options = NULL;
    g_variant_get(arguments, "(&s&s&s@a{sv})", &read.request, &verdict, &scope, &options);
    read.target = field_get(options, "target");
    read.note = field_get(options, "note");

    if (!decider_parse_surface(field_get(options, "by"), &read.by, error))
        return false;
    if (!scope_parse(scope, &read.scope, error))
        return false;

    read.is_masked = g_str_equal(verdict, VERDICT_MASKED);
    if (!verdict_parse(read.is_masked ? verdict_name(VERDICT_ALLOW) : verdict, &read.verdict, error))
        return false;

    if (read.note && read.verdict != VERDICT_DENY)
        return fail(error, "only a deny takes a note");

    *answer = read;
    return true;
}

const char *ask_result_name(AskResult result) {
    return results[result].name;
}

AskResult ask_result_parse(const char *name) {
    for (AskResult result = 0; result < G_N_ELEMENTS(results); result++)
        if (g_str_equal(results[result].name, name))
            return result;
    return ASK_REFUSED;
}

bool ask_result_is_unattended(AskResult result) {
    return result == ASK_NOBODY || result == ASK_NO_ASK;
}

Decider ask_result_decider(AskResult result) {
    return results[result].decider;
}
