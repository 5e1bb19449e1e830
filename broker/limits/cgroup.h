/* A run's cgroup, in which the kernel enforces its limits. The broker stays outside. */
#pragma once

#include "policy/config/run_limits.h"

typedef struct Cgroup Cgroup;

/* Moves a process that has no children yet into a new cgroup, below a scope of the user's systemd. */
Cgroup *cgroup_new(const char *id, pid_t pid, GError **error);
void cgroup_free(Cgroup *cgroup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cgroup, cgroup_free)

/* Whether systemd has delegated the controller for a limit. There is none for time. */
bool cgroup_can_limit(const Cgroup *cgroup, LimitKind kind);

/* Only for a limit that it can set. */
bool cgroup_set_limit(const Cgroup *cgroup, LimitKind kind, gint64 amount, GError **error);

/* The bytes that the kernel charges to the run and cannot take back, as it can the cache of files. */
guint64 cgroup_memory(const Cgroup *cgroup);

/* How many processes the kernel has killed for memory, and how many forks it has refused. */
guint64 cgroup_kills(const Cgroup *cgroup);
guint64 cgroup_refused_forks(const Cgroup *cgroup);
