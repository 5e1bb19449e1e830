#include "broker/report/explanation.h"

#include "broker/client/methods.h"
#include "policy/config/identity.h"
#include "protocol/wording/words.h"

#define ASK_FOR_OTHER "Do not work around it. To ask for something else: askfirst request KIND TARGET --reason TEXT"

static bool is_by_user(const Denied *denied) {
    return denied->grant || denied->was_refused || denied->by == DECIDER_UNSAVED;
}

char *explain_note(DaemonLink *link, const Denied *denied) {
    if (!is_by_user(denied))
        return NULL;
    return daemon_fetch_note(link, denied->grant, denied->kind, denied->target);
}

static const char *describe_decider(Decider by) {
    switch (by) {
    case DECIDER_TIMEOUT:
        return "denied by a time-out, as the user did not answer";
    case DECIDER_NOBODY:
        return "denied, as nobody is there to be asked";
    case DECIDER_NO_ASK:
        return "denied, as this run asks nobody (--no-ask)";
    case DECIDER_BUSY:
        return "denied, as this run has made too many requests";
    case DECIDER_UNREACHABLE:
        return "denied, as askfirstd cannot be reached";
    case DECIDER_WITHDRAWN:
        return "denied, as the request was withdrawn";
    case DECIDER_PROTECTED:
        return "denied by a rule that no grant can lift";
    case DECIDER_TOO_BROAD:
        return "denied by a rule, as it is too broad to ask for";
    default:
        return "denied by a rule";
    }
}

char *explain_decider(const Denied *denied) {
    if (is_by_user(denied))
        return g_strdup("denied by the user");
    if (!denied->origin)
        return g_strdup(describe_decider(denied->by));

    g_autofree char *origin = words_whole(denied->origin);
    return g_strdup_printf("%s (%s)", describe_decider(denied->by), origin);
}

static char *advise_sharing(const Denied *denied, const char *agent) {
    g_autofree char *profile = agent_profile(agent);
    g_autofree char *target = words_whole(denied->target);
    return g_strdup_printf("Do not work around it. It is the agent's alone, and no grant opens it to a command; "
                           "the user can share it with \"%s = %s\" under [allow] in the profile %s.ini",
                           kind_name(denied->kind), target, profile);
}

static char *advise(const Denied *denied, const char *agent, const char *project) {
    if (denied->is_private)
        return advise_sharing(denied, agent);
    if (is_by_user(denied) || denied->kind == KIND_URL)
        return g_strdup(ASK_FOR_OTHER);

    g_autofree char *target = words_shell(denied->target);
    g_autofree char *grant = words_grant_command(agent, project, denied->kind, denied->target);
    switch (denied->by) {
    case DECIDER_TIMEOUT:
    case DECIDER_BUSY:
    case DECIDER_WITHDRAWN:
    case DECIDER_UNREACHABLE:
        return g_strdup_printf(
            "Do not work around it. To ask again, wait a minute and run: askfirst request %s %s --reason TEXT",
            kind_name(denied->kind), target);
    case DECIDER_NOBODY:
    case DECIDER_NO_ASK:
    case DECIDER_QUIET:
        return g_strdup_printf(
            "Do not work around it. askfirst request cannot help; tell the user, who can run in another terminal: %s",
            grant);
    case DECIDER_TOO_BROAD:
        return g_strdup("To ask for a file or folder in it: askfirst request KIND TARGET --reason TEXT");
    default:
        return g_strdup(ASK_FOR_OTHER);
    }
}

char *explain_denial(const Denied *denied, const char *note, const char *agent, const char *project) {
    g_autofree char *action = words_action(denied->kind, denied->target);
    g_autofree char *decider = explain_decider(denied);
    g_autofree char *advice = advise(denied, agent, project);
    g_autofree char *noted = note ? g_strdup_printf(" The user's note: \"%s\".", note) : g_strdup("");

    g_autofree char *line = g_strdup_printf("permission to %s was %s.%s %s", action, decider, noted, advice);
    return words_visible(line);
}

char *explain_wait(Kind kind, const char *target) {
    g_autofree char *action = words_action(kind, target);
    return g_strdup_printf("waiting for the user's permission to %s; this command goes on when they answer", action);
}
