/* Has the user's systemd put processes into a scope of their own, whose cgroup it delegates. */
#pragma once

#include "base/base.h"

/* Whether there is a systemd to ask, and the cgroups are of version 2. The error says what is missing. */
bool scope_is_available(GError **error);

/*
 * Returns the folder of the scope's cgroup, once both processes are in it. systemd removes the scope when it is empty.
 * `id` has only letters and digits.
 */
char *scope_start(const char *id, pid_t first, pid_t keeper, GError **error);
