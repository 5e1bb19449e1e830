/* Profiles and project files: which files are read, and what their sections and keys mean. */
#pragma once

#include "policy/config/rulefile.h"
#include "policy/config/setup.h"

typedef struct Profiles Profiles;

/* Rules wait for profiles_apply(). All else that a file says goes into the setup as it is read. */
Profiles *profiles_new(Setup *setup, Guards *guards);
void profiles_free(Profiles *profiles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profiles, profiles_free)

bool profiles_exists(const char *name);

/* Loads the shipped, the system's and the user's files of that name. A second time, it does nothing. */
bool profiles_load(Profiles *profiles, const char *name, GError **error);

/* What a line of a project's file does. All but the last need the user's trust. */
typedef enum {
    PROJECT_LINE_ALLOWS,
    PROJECT_LINE_LIFTS_GUARD,
    PROJECT_LINE_QUIETS,
    PROJECT_LINE_RESTRICTS,
} ProjectLine;

ProjectLine project_line_classify(const RuleLine *line);

/* Loads the text of a .askfirst. Unless it is `trusted`, the lines that need trust are only checked. */
bool profiles_load_project(Profiles *profiles, const char *path, const char *text, bool trusted, GError **error);

/* Adds the rules to the setup's policy, which already says what else a run may write, and notes on doubtful ones. */
void profiles_apply(const Profiles *profiles);
