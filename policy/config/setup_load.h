/* Fills a setup from the protected paths, the profiles, and the project with its file and its git directory. */
#pragma once

#include "policy/config/setup.h"

/* `project` is canonical, or NULL. `profiles` come on top of the agent's own, and may be NULL. */
Setup *setup_load(const char *agent, const char *project, char *const *profiles, GError **error);
