/* How much one run, or one undo, may save. */
#pragma once

#include "base/base.h"

#define UNDO_DEFAULT_LIMIT (G_GUINT64_CONSTANT(1) << 30)

/* The bytes that a value of ASKFIRST_UNDO_MB stands for. NULL and "" give the default. */
bool undo_limit_parse(const char *text, guint64 *bytes, GError **error);

/*
 * The limit that this process's environment sets. A value that is not understood is reported on standard error, and
 * gives the default. Only a recorder may go by the result: the daemon has the environment of whichever command
 * happened to start it.
 */
guint64 undo_limit_from_environment(void);
