/* A project's .askfirst, and the user's acceptance of its exact content. */
#pragma once

#include "base/base.h"

char *trust_file(const char *project);

bool trust_holds(const char *project, const char *text);
bool trust_store(const char *project, const char *text, GError **error);
