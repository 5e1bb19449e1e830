/* A project's .askfirst, and the user's acceptance of its exact content. */
#pragma once

#include "base/base.h"

char *trust_file(const char *project);

/* Whether the user has accepted this very text in this project. Accepting a text ends the trust in the one before. */
bool trust_holds(const char *project, const char *text);
bool trust_store(const char *project, const char *text, GError **error);
