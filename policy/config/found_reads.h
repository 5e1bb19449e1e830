/* Keys of [profile] that let a run read files whose place or content is known only at launch. */
#pragma once

#include "policy/config/rulefile.h"
#include "policy/config/setup.h"

/* `read-above`: a name in each folder above the project, up to home. */
bool found_reads_above(Setup *setup, const RuleLine *line, GError **error);

/* `read-linked`: what the user has linked to from a folder that the run may write. */
bool found_reads_linked(Setup *setup, const RuleLine *line, GError **error);

/* `read-plain`: a file of settings, unless it holds a credential. */
bool found_reads_plain(Setup *setup, const RuleLine *line, GError **error);
