/* What looks like a secret. */
#pragma once

#include "policy/base.h"

/* Whether an environment variable does, by its name or by a password in a URL. */
bool secrets_in_variable(const char *name, const char *value);
