/* What allowing a file or folder amounts to, beyond the file itself. */
#pragma once

#include "policy/rules/policy.h"

typedef enum {
    DANGER_NONE,
    DANGER_SECRET,       /* it may hold passwords or keys */
    DANGER_FULL_CONTROL, /* what is written there will run unconfined */
} Danger;

/* `ask` is the rule or guard that asks for the target, if that is known. This reads PATH. */
Danger danger_of_file(const Policy *policy, Kind kind, const char *target, const Rule *ask);

/* Whether a grant to write `target` lets a run leave code where the user's own programs look for commands. */
bool danger_is_on_search_path(const char *target, const char *search_path);
