/* The paths through which a run could answer for the user. No grant opens them. */
#pragma once

#include "policy/rules/policy.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

#define PROTECTED_OWN_FILES "askfirst's own files"

void protected_add_defaults(Policy *policy);

/* Forbids `kind` (read stands for every use) at `path` and at each spelling of it that its symlinks give. */
void protected_add(Policy *policy, Kind kind, const char *path, const char *origin);
