/* Starts a draft. broker/guards/drafts.h says what that is. */
#pragma once

#include "broker/fs/files.h"

/*
 * Returns the descriptor that the caller gets for an open with these flags, or a negative errno. `file` is the guarded
 * file, or its free entry, for which `mode` counts; this thread must then have the caller's umask.
 */
int draft_open(const Files *files, const Call *call, const Judged *file, int flags, mode_t mode);
