/* Ends the processes of a run whose broker has died. They have lost their parent, so they are known by a label. */
#pragma once

#include "base/base.h"

/*
 * Kills this user's confined processes whose hard RLIMIT_LOCKS is `label`, waits for a few seconds at most until they
 * have gone, and returns their number. It kills nothing for a value that no broker would choose as a label.
 */
guint orphans_kill(gint64 label);
