/* The lines of a profile that are no rules: they say how a run's tools are set up. */
#pragma once

#include "policy/config/rulefile.h"
#include "policy/config/setup.h"

#define VARIABLE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Takes the keys of [profile] other than those that say which files are read. */
bool settings_read_profile_key(Setup *setup, const RuleLine *line, GError **error);

bool settings_read_cache_key(Setup *setup, const RuleLine *line, GError **error);
