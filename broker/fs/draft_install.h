/* Puts a finished draft at its path if the judge allows that, and an old file back if not. */
#pragma once

#include "broker/fs/files.h"

/*
 * `call` stands for the draft's author, and its pass has a policy. False if the judge refused; the pass then says why.
 * Any other failure is said to the user, and ends the draft.
 */
bool draft_install(const Files *files, Call *call, const Draft *draft);

/* After a refusal: if the run has removed a guarded file at this path, puts it back. Returns whether it did. */
bool draft_restore_removed(const Files *files, const char *path);
