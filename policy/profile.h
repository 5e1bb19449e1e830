/* Profiles: named files of rules. */
#pragma once

#include "policy/policy.h"

typedef struct Profiles Profiles;

Profiles *profiles_new(const char *project);
void profiles_free(Profiles *profiles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profiles, profiles_free)

bool profiles_load(Profiles *profiles, const char *name, GError **error);

/* The [cache] lines: NAME, or NAME=PREFIX, of the variables that point a tool at the agent's own cache. */
GPtrArray *profiles_caches(const Profiles *profiles);

/* Adds what was loaded to a policy that already says what else a run may write. */
void profiles_apply(const Profiles *profiles, Policy *policy);

/* Whether a run could rewrite a symlink on a trail from path_canonical(), and so point an allow rule at anything. */
bool profiles_could_redirect(const Policy *policy, const GPtrArray *trail);
