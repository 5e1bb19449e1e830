/* Gives git inside the run a setting, through its environment. That outweighs every configuration file. */
#pragma once

#include "base/base.h"

void git_settings_add(GStrv *variables, const char *key, const char *value);
