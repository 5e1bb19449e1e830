#include "protocol/decider.h"

static const char *const names[] = {
    [DECIDER_COMMAND] = "command",     [DECIDER_TERMINAL] = "terminal",
    [DECIDER_DIALOG] = "dialog",       [DECIDER_NOTIFICATION] = "notification",
    [DECIDER_TIMEOUT] = "timeout",     [DECIDER_NOBODY] = "nobody",
    [DECIDER_WITHDRAWN] = "withdrawn", [DECIDER_BUSY] = "busy",
    [DECIDER_UNSAVED] = "unsaved",     [DECIDER_UNREACHABLE] = "unreachable",
    [DECIDER_NO_ASK] = "no-ask",       [DECIDER_RULE] = "rule",
    [DECIDER_QUIET] = "quiet",         [DECIDER_PROTECTED] = "protected",
    [DECIDER_TOO_BROAD] = "too broad",
};

const char *decider_name(Decider decider) {
    return names[decider];
}

bool decider_parse(const char *name, Decider *decider) {
    for (Decider each = 0; each < G_N_ELEMENTS(names); each++) {
        if (g_str_equal(names[each], name)) {
            *decider = each;
            return true;
        }
    }
    return false;
}

bool decider_parse_surface(const char *name, Decider *decider, GError **error) {
    Decider found = DECIDER_COMMAND;
    bool is_known = !name || decider_parse(name, &found);
    if (!is_known || found > DECIDER_DIALOG)
        return fail(error, "unknown surface '%s'; use command, terminal or dialog", name);

    *decider = found;
    return true;
}
