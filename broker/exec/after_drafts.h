/* A program may look at any file with calls that do not pause, so it does not start while a draft waits for the user.
 */
#pragma once

#include "broker/judge/access.h"

/* `argv` is an address in the caller. */
bool exec_meets_draft(const Access *access, const Call *call, const Target *program, guint64 argv);
