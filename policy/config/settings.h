/* The lines of a profile that are no rules: they say how a run's tools are set up. */
#pragma once

#include "policy/config/profile_path.h"
#include "policy/config/rulefile.h"
#include "policy/config/setup.h"

/* Takes the keys of [profile] other than those that say which files are read. */
bool settings_read_profile_key(Setup *setup, const RuleLine *line, GError **error);

bool settings_read_cache_key(Setup *setup, const RuleLine *line, GError **error);
bool settings_read_source_key(Setup *setup, const RuleLine *line, GError **error);
