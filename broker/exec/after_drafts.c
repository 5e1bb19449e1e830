#include "broker/exec/after_drafts.h"

enum { MAX_ARGUMENTS = 256 };

static bool arguments_name_a_draft(Drafts *drafts, const Call *call, guint64 argv) {
    for (guint64 i = 0; i < MAX_ARGUMENTS; i++) {
        guint64 address;
        if (call_read(call, argv + i * sizeof address, &address, sizeof address) < 0)
            return true;
        if (!address)
            return false;

        char argument[PATH_MAX];
        if (call_read_string(call, address, argument, sizeof argument) < 0)
            return true;

        g_autofree char *name = g_path_get_basename(argument);
        if (drafts_are_met(drafts, MEETING_NAME, name))
            return true;
    }
    return true;
}

/* The program's name grants nothing. It only decides whether the user is asked now or a moment later. */
bool exec_meets_draft(const Access *access, const Call *call, const Target *program, guint64 argv) {
    Drafts *drafts = access->sources.drafts;
    if (!drafts_are_met(drafts, MEETING_ANY, NULL))
        return false;
    if (!known_places_match(policy_places(call->pass.policy), PLACE_FILE_TOOL, target_name(program)))
        return true;
    return arguments_name_a_draft(drafts, call, argv);
}
