/* Shows the user what would change in a guarded file. */
#pragma once

#include "broker/call/version.h"

/* Appends a unified diff, with `name` for the file. It is the run's text, and not yet safe to show. */
void diff_append(GString *text, const char *name, const Proposal *proposal);

/* Cuts the text to what a request carries, and says how much is missing. */
void diff_shorten(GString *text);
