#include "policy/config/setup.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/profile.h"
#include "policy/config/protected.h"
#include "policy/config/rulefile.h"
#include "policy/config/trust.h"
#include "policy/rules/guard.h"
#include "policy/scan/scan.h"

#include <fcntl.h>
#include <fnmatch.h>

void setup_allow(Setup *setup, Kind kind, const char *target, const char *origin, AllowStyle style) {
    Rule rule = {
        .effect = EFFECT_ALLOW,
        .kind = kind,
        .target = (char *)target,
        .origin = (char *)origin,
        .deliberate = style == ALLOW_DELIBERATE,
        .is_file = kind_is_file(kind) && !path_is_directory(target),
        .unguarded = style == ALLOW_UNGUARDED,
        .is_git_dir = style == ALLOW_GIT_DIR,
    };
    policy_add(setup->policy, &rule);
    if (kind == KIND_READ || kind == KIND_WRITE) {
        rule.kind = KIND_EXEC;
        policy_add(setup->policy, &rule);
    }
}

static bool load_project_file(Setup *setup, Profiles *profiles, GError **error) {
    g_autofree char *path = trust_file(setup->project);
    if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    /* Unlike other guarded names it may not be removed, which would lift its denials. */
    policy_add(setup->policy,
               &(Rule){.effect = EFFECT_ASK, .kind = KIND_WRITE, .target = path, .origin = "the project's own file"});
    g_autofree char *text = rulefile_read(path, error);
    return text && profiles_load_project(profiles, path, text, trust_holds(setup->project, text), error);
}

static bool load_rules(Setup *setup, char *const *names, GError **error) {
    Guards *guards = guards_new();
    policy_set_guards(setup->policy, guards);
    g_autoptr(Profiles) profiles = profiles_new(setup, guards);
    g_autofree char *own = agent_profile(setup->agent);
    if (!profiles_load(profiles, "places", error))
        return false;
    if (!profiles_load(profiles, "base", error) || (profiles_exists(own) && !profiles_load(profiles, own, error)))
        return false;
    for (; names && *names; names++)
        if (!profiles_load(profiles, *names, error))
            return false;
    if (setup->project && !load_project_file(setup, profiles, error))
        return false;
    profiles_apply(profiles);
    return true;
}

/* A worktree's repository is as writable as the worktree. */
static void allow_git_dir(Setup *setup) {
    setup->git_dir = project_common_git_dir(setup->project);
    Decision project = policy_decide(setup->policy, &(Query){.kind = KIND_WRITE, .target = setup->project});
    if (setup->git_dir)
        setup_allow(setup, project.verdict == VERDICT_ALLOW ? KIND_WRITE : KIND_READ, setup->git_dir,
                    "the worktree's git directory", ALLOW_GIT_DIR);
    if (setup->git_dir && project.verdict == VERDICT_DENY)
        policy_add(setup->policy, &(Rule){.effect = EFFECT_DENY,
                                          .kind = KIND_WRITE,
                                          .target = setup->git_dir,
                                          .origin = project.rule->origin});
    if (!setup->git_dir)
        setup->git_dir = g_build_filename(setup->project, ".git", NULL);
}

Setup *setup_new(const char *agent, const char *project, char *const *profiles, GError **error) {
    g_autoptr(Setup) setup = g_new0(Setup, 1);
    setup->agent = g_strdup(agent);
    setup->project = g_strdup(project);
    setup->policy = policy_new(NULL);
    setup->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    setup->cache = places_cache(agent);
    setup->caches = g_ptr_array_new_with_free_func(g_free);
    setup->notes = g_ptr_array_new_with_free_func(g_free);

    protected_add_defaults(setup->policy);
    setup_allow(setup, KIND_WRITE, setup->cache, "the agent's package caches", ALLOW_UNGUARDED);
    if (project)
        setup_allow(setup, KIND_WRITE, project, "the project", ALLOW_PLAIN);
    if (!load_rules(setup, profiles, error))
        return NULL;
    if (project)
        allow_git_dir(setup);
    return g_steal_pointer(&setup);
}

void setup_scan(Setup *setup) {
    g_autoptr(GPtrArray) rules = policy_rules(setup->policy);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        bool is_readable = rule->effect == EFFECT_ALLOW && (rule->kind == KIND_READ || rule->kind == KIND_EXEC);
        /* A tree that holds home is never in the floor, and far too large. */
        if (is_readable && !rule->unguarded && !rule->is_git_dir && !path_within(places_home(), rule->target) &&
            g_hash_table_add(seen, rule->target) && !scan_tree(setup->policy, rule->target))
            setup->has_secrets = true;
    }
    if (setup->project)
        scan_git(setup->policy, setup->project, setup->git_dir);
}

const char *setup_keeps_variable(const Setup *setup, const char *name) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, setup->variables);
    for (gpointer pattern, origin; g_hash_table_iter_next(&each, &pattern, &origin);)
        if (fnmatch(pattern, name, 0) == 0)
            return origin;
    return NULL;
}

void setup_free(Setup *setup) {
    g_free(setup->agent);
    g_free(setup->project);
    g_free(setup->git_dir);
    policy_unref(setup->policy);
    g_hash_table_unref(setup->variables);
    g_free(setup->cache);
    g_ptr_array_unref(setup->caches);
    g_strfreev(setup->defaults);
    g_free(setup->sandbox_flag);
    g_ptr_array_unref(setup->notes);
    g_free(setup);
}
