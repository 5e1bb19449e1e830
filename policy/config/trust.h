/* A project's .askfirst, and the user's acceptance of its rules. All working trees of a repository share that. */
#pragma once

#include "base/base.h"

char *trust_file(const char *project);

/* Whether the user has accepted the rules of this text, however they were laid out. */
bool trust_holds(const char *project, const char *text);

/* Accepting a text ends the trust in the one that was accepted in this working tree before. */
bool trust_store(const char *project, const char *text, GError **error);
