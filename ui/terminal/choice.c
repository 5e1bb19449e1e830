#include "ui/terminal/choice.h"

#include "protocol/wording/words.h"

const Choice choice_table[CHOICE_COUNT] = {
    {'y', VERDICT_ALLOW, SCOPE_RUN, "Allow", "Allow", "Allowed"},
    {'o', VERDICT_ALLOW, SCOPE_ONCE, "Once", "Allow once", "Allowed once"},
    {'p', VERDICT_ALLOW, SCOPE_PROJECT, "Always in this project", "Always allow in this project",
     "Always allowed in this project"},
    {'a', VERDICT_ALLOW, SCOPE_ALWAYS, "Always", "Always allow, in every project", "Always allowed"},
    {'n', VERDICT_DENY, SCOPE_RUN, "Deny", "Deny", "Denied"},
    {'\033', VERDICT_DENY, SCOPE_ONCE, NULL, "Dismiss", "Dismissed"},
};

bool choice_is_offered(const Choice *choice, const Request *request) {
    if (choice->verdict == VERDICT_DENY)
        return true;

    /* No grant is stored for a URL, so there is only one way to allow it. */
    if (request->kind == KIND_URL)
        return choice->scope == SCOPE_RUN;

    if (choice->scope == SCOPE_PROJECT)
        return request->project != NULL;

    return true;
}

bool choice_is_lasting(const Choice *choice) {
    return choice->scope == SCOPE_PROJECT || choice->scope == SCOPE_ALWAYS;
}

const Choice *choice_for_key(char key, const Request *request) {
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        const Choice *choice = &choice_table[i];
        if (choice->key == g_ascii_tolower(key) && choice_is_offered(choice, request))
            return choice;
    }
    return NULL;
}

Answer choice_to_answer(const Choice *choice, const Request *request) {
    return (Answer){.request = request->id, .verdict = choice->verdict, .scope = choice->scope, .by = DECIDER_TERMINAL};
}

char *choice_describe(const Choice *choice, const Request *request) {
    g_autofree char *agent = words_visible(request->agent);
    g_autofree char *action = words_action(request->kind, request->target);
    const char *verb = choice->verdict == VERDICT_ALLOW ? "may" : "may not";

    return g_strdup_printf("%s: %s %s %s", choice->outcome, agent, verb, action);
}
