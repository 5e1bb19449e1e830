#include "ui/terminal/choice.h"

#include "protocol/wording/choices.h"
#include "protocol/wording/words.h"

const Choice choice_table[CHOICE_COUNT] = {
    {OFFER_USUAL, 'y', VERDICT_ALLOW, SCOPE_RUN, "Allow for this run", "Allow", "Allowed"},
    {OFFER_USUAL, 'o', VERDICT_ALLOW, SCOPE_ONCE, "For ten seconds", "Allow once", "Allowed once"},
    {OFFER_USUAL, 'p', VERDICT_ALLOW, SCOPE_PROJECT, "Always in this project", "Always allow in this project",
     "Always allowed in this project"},
    {OFFER_USUAL, 'a', VERDICT_ALLOW, SCOPE_ALWAYS, "Always", "Always allow, in every project", "Always allowed"},
    {OFFER_ONE_TIME, 'y', VERDICT_ALLOW, SCOPE_ONCE, "Allow once", "Allow", "Allowed once"},
    {OFFER_ANY_CHANGE, 'o', VERDICT_ALLOW, SCOPE_ONCE, NULL, "Allow once", "Allowed once"},
    {OFFER_ANY_CHANGE, 'w', VERDICT_ALLOW, SCOPE_RUN, "Any change in this run", "Allow any change in this run",
     "Allowed"},
    {OFFER_ANY_CHANGE, 'p', VERDICT_ALLOW, SCOPE_PROJECT, "Always in this project",
     "Always allow any change, in this project", "Always allowed in this project"},
    {OFFER_ANY_CHANGE, 'a', VERDICT_ALLOW, SCOPE_ALWAYS, "Always", "Always allow any change, in every project",
     "Always allowed"},
    {OFFER_LOCAL_PORT, 'y', VERDICT_ALLOW, SCOPE_RUN, "This computer only, for this run", "Allow on this computer only",
     "Allowed"},
    {OFFER_LOCAL_PORT, 'o', VERDICT_ALLOW, SCOPE_ONCE, NULL, "Allow once, on this computer only", "Allowed once"},
    {OFFER_LOCAL_PORT, 'p', VERDICT_ALLOW, SCOPE_PROJECT, "The same, always in this project",
     "Always allow in this project, on this computer only", "Always allowed in this project"},
    {OFFER_LOCAL_PORT, 'a', VERDICT_ALLOW, SCOPE_ALWAYS, "The same, always",
     "Always allow in every project, on this computer only", "Always allowed"},
    {OFFER_OPEN_PORT, 'w', VERDICT_ALLOW, SCOPE_RUN, "Whole network", "Open to the whole network", "Allowed"},
    {OFFER_MASKED, 'y', VERDICT_ALLOW, SCOPE_RUN, "Allow without secrets, for this run", "Allow without secrets",
     "Allowed"},
    {OFFER_MASKED, 'o', VERDICT_ALLOW, SCOPE_ONCE, NULL, "Allow once, without secrets", "Allowed once"},
    {OFFER_MASKED, 'p', VERDICT_ALLOW, SCOPE_PROJECT, "The same, always in this project",
     "Always allow in this project, without secrets", "Always allowed in this project"},
    {OFFER_MASKED, 'a', VERDICT_ALLOW, SCOPE_ALWAYS, NULL, "Always allow, without secrets", "Always allowed"},
    {OFFER_REAL_FILE, 'w', VERDICT_ALLOW, SCOPE_RUN, "With secrets", "Allow, with the real secrets", "Allowed"},
    {OFFER_ALWAYS, 'n', VERDICT_DENY, SCOPE_RUN, "Deny", "Deny", "Denied"},
    {OFFER_ALWAYS, '\033', VERDICT_DENY, SCOPE_ONCE, NULL, "Dismiss", "Dismissed"},
};

static bool offer_fits(Offer offer, const Request *request) {
    if (request->mask)
        return offer == OFFER_MASKED || offer == OFFER_REAL_FILE;
    if (request_local_target(request))
        return offer == OFFER_LOCAL_PORT || offer == OFFER_OPEN_PORT;
    if (request->diff)
        return offer == OFFER_ONE_TIME || offer == OFFER_ANY_CHANGE;

    /* No grant is stored for a URL, so there is only one way to allow it. */
    if (request->kind == KIND_URL)
        return offer == OFFER_ONE_TIME;
    return offer == OFFER_USUAL;
}

bool choice_is_offered(const Choice *choice, const Request *request) {
    if (choice->offer == OFFER_ALWAYS)
        return true;
    if (!offer_fits(choice->offer, request))
        return false;

    if (choice->scope == SCOPE_PROJECT)
        return request->project != NULL;

    return true;
}

bool choice_needs_confirmation(const Choice *choice, const Request *request) {
    if (choice->scope == SCOPE_PROJECT || choice->scope == SCOPE_ALWAYS)
        return true;
    if (choice->verdict == VERDICT_DENY)
        return false;

    /* The warning is for the real secret, or for the whole network, and these give neither. */
    if (choice->offer == OFFER_MASKED || choice->offer == OFFER_LOCAL_PORT)
        return false;
    return request->warning != NULL;
}

const Choice *choice_for_key(char key, const Request *request) {
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        const Choice *choice = &choice_table[i];
        if (choice->key == g_ascii_tolower(key) && choice_is_offered(choice, request))
            return choice;
    }
    return NULL;
}

bool choice_can_step(const Request *request) {
    if (request->mask || request->others || request_local_target(request))
        return false;

    g_auto(GStrv) choices = choices_of_request(request);
    return g_strv_length(choices) > 1;
}

char *choice_target(const Choice *choice, const Request *request, guint steps) {
    if (choice->offer == OFFER_OPEN_PORT)
        return g_strdup(request->target);
    if (choice->verdict == VERDICT_DENY && steps == 0)
        return g_strdup(request->target);
    return choices_step(request, steps);
}

Answer choice_to_answer(const Choice *choice, const Request *request, const char *target, const char *note) {
    Answer answer = {
        .request = request->id, .verdict = choice->verdict, .scope = choice->scope, .by = DECIDER_TERMINAL};
    answer.is_masked = choice->offer == OFFER_MASKED;
    if (!answer.is_masked)
        answer.target = target;
    if (choice->verdict == VERDICT_DENY && note[0])
        answer.note = note;
    return answer;
}

char *choice_describe(const Choice *choice, const Request *request, const char *target) {
    g_autofree char *agent = words_visible(request->agent);
    g_autofree char *action =
        choice->offer == OFFER_MASKED ? words_action(KIND_MASK, request->mask) : words_action(request->kind, target);
    const char *verb = choice->verdict == VERDICT_ALLOW ? "may" : "may not";

    return g_strdup_printf("%s: %s %s %s", choice->outcome, agent, verb, action);
}
