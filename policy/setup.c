#include "policy/setup.h"

#include "policy/identity.h"
#include "policy/path.h"
#include "policy/places.h"
#include "policy/profile.h"
#include "policy/protected.h"

void setup_allow(Setup *setup, Kind kind, const char *target, const char *origin, bool deliberate) {
    Rule rule = {
        .effect = EFFECT_ALLOW,
        .kind = kind,
        .target = (char *)target,
        .origin = (char *)origin,
        .deliberate = deliberate,
        .is_file = kind_is_file(kind) && !path_is_directory(target),
    };
    policy_add(setup->policy, &rule);
    if (kind == KIND_READ || kind == KIND_WRITE) {
        rule.kind = KIND_EXEC;
        policy_add(setup->policy, &rule);
    }
}

Setup *setup_new(const char *agent, const char *project, GError **error) {
    g_autoptr(Setup) setup = g_new0(Setup, 1);
    setup->agent = g_strdup(agent);
    setup->project = g_strdup(project);
    setup->policy = policy_new(NULL);

    protected_add_defaults(setup->policy);
    if (project) {
        g_autofree char *common = project_common_git_dir(project);
        setup_allow(setup, KIND_WRITE, project, "the project", false);
        if (common)
            setup_allow(setup, KIND_WRITE, common, "the worktree's git directory", false);
    }

    g_autoptr(Profiles) profiles = profiles_new(project);
    if (!profiles_load(profiles, "base", error))
        return NULL;
    setup->caches = profiles_caches(profiles);
    setup->cache = places_cache(agent);
    setup_allow(setup, KIND_WRITE, setup->cache, "the agent's package caches", false);
    profiles_apply(profiles, setup->policy);
    return g_steal_pointer(&setup);
}

void setup_free(Setup *setup) {
    g_free(setup->agent);
    g_free(setup->project);
    g_free(setup->cache);
    g_clear_pointer(&setup->caches, g_ptr_array_unref);
    policy_unref(setup->policy);
    g_free(setup);
}
