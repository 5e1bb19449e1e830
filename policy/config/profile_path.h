/* A path in a profile's settings. It may start with a variable, since users move their tools' folders that way. */
#pragma once

#include "base/base.h"

#define VARIABLE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Takes "~/PATH", "$NAME", "$NAME/PATH", or any other path, which starts at `base`. NULL if the variable is no path. */
char *profile_path_expand(const char *text, const char *base);

/* A variable's value as an absolute path, or NULL. Of a list with colons, the first counts. */
char *profile_path_of_value(const char *value);

/* Takes only "~/PATH". */
char *profile_path_in_home(const char *text, GError **error);
