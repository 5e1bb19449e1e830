#include "policy/config/setup.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/cache.h"
#include "policy/config/git_user_files.h"
#include "policy/config/identity.h"
#include "policy/config/own_sandbox.h"
#include "policy/rules/guard.h"
#include "policy/scan/git_logins.h"
#include "policy/scan/git_scan.h"
#include "policy/scan/scan.h"

#include <fnmatch.h>

Setup *setup_new(const char *agent, const char *project) {
    Setup *setup = g_new0(Setup, 1);
    setup->agent = g_strdup(agent);
    setup->project = g_strdup(project);
    setup->repository = project_repository(project);
    setup->policy = policy_new(NULL);
    setup->guards = guards_new();
    policy_set_guards(setup->policy, setup->guards);
    setup->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    setup->private_variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    setup->installation = g_ptr_array_new_with_free_func(g_free);
    setup->servers = g_ptr_array_new_with_free_func(server_free);
    setup->cache = places_cache(agent);
    setup->caches = g_ptr_array_new_with_free_func(cache_free);
    setup->sandboxes = g_ptr_array_new_with_free_func(own_sandbox_free);
    setup->folders = g_ptr_array_new_with_free_func(g_free);
    setup->left_out = g_ptr_array_new_with_free_func(g_free);
    setup->notes = g_ptr_array_new_with_free_func(g_free);
    return setup;
}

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

static bool opens_tree_to_scan(const Rule *rule) {
    if (rule->effect != EFFECT_ALLOW || (rule->kind != KIND_READ && rule->kind != KIND_EXEC))
        return false;
    if (rule->unguarded || rule->is_git_dir)
        return false;

    /* A tree that holds home is never in the floor, and far too large. */
    return !path_within(places_home(), rule->target);
}

/* Whether the hooks of the repositories in a tree need guarding. A later grant may make the project writable. */
static bool may_be_written(const Setup *setup, const char *tree) {
    if (g_strcmp0(tree, setup->project) == 0)
        return true;

    Query query = {.kind = KIND_WRITE, .target = tree, .role = ROLE_AGENT};
    return policy_decide(setup->policy, &query).verdict == VERDICT_ALLOW;
}

void setup_scan(Setup *setup) {
    g_autoptr(GPtrArray) rules = policy_rules(setup->policy);
    g_autoptr(GHashTable) scanned = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) repositories = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!opens_tree_to_scan(rule))
            continue;
        if (!g_hash_table_add(scanned, rule->target))
            continue;

        GPtrArray *found = may_be_written(setup, rule->target) ? repositories : NULL;
        if (!scan_tree(setup->policy, rule->target, found, setup->notes))
            setup->has_secrets = true;
    }

    g_autoptr(GitIncludes) global = git_includes_new();
    git_includes_read_global(global);
    git_user_files_allow(setup->policy, global);
    setup->git_logins = git_logins_find(global, setup->git_dir);

    git_scan(&(GitScanOptions){
        .policy = setup->policy,
        .guards = setup->guards,
        .notes = setup->notes,
        .project = setup->project,
        .own_git_dir = setup->git_dir,
        .folders = repositories,
        .global = global,
    });
}

static const char *find_origin(GHashTable *patterns, const char *name) {
    GHashTableIter each;
    gpointer pattern;
    gpointer origin;

    g_hash_table_iter_init(&each, patterns);
    while (g_hash_table_iter_next(&each, &pattern, &origin))
        if (fnmatch(pattern, name, 0) == 0)
            return origin;
    return NULL;
}

const char *setup_keeps_variable(const Setup *setup, const char *name) {
    const char *origin = find_origin(setup->variables, name);
    return origin ? origin : find_origin(setup->private_variables, name);
}

bool setup_shares_variable(const Setup *setup, const char *name) {
    return find_origin(setup->variables, name) != NULL;
}

bool setup_variable_is_private(const Setup *setup, const char *name) {
    return find_origin(setup->private_variables, name) && !setup_shares_variable(setup, name);
}

bool setup_variable_is_servers(const Setup *setup, const char *name) {
    for (guint i = 0; i < setup->servers->len; i++)
        if (server_gets_variable(setup->servers->pdata[i], name))
            return !setup_keeps_variable(setup, name);
    return false;
}

void setup_free(Setup *setup) {
    g_free(setup->agent);
    g_free(setup->project);
    g_free(setup->repository);
    g_free(setup->git_dir);
    policy_unref(setup->policy);
    g_hash_table_unref(setup->variables);
    g_hash_table_unref(setup->private_variables);
    g_ptr_array_unref(setup->installation);
    g_ptr_array_unref(setup->servers);
    g_free(setup->cache);
    g_ptr_array_unref(setup->caches);
    g_strfreev(setup->defaults);
    g_strfreev(setup->sources);
    git_logins_clear(&setup->git_logins);
    g_free(setup->sandbox_flag);
    g_ptr_array_unref(setup->sandboxes);
    g_ptr_array_unref(setup->folders);
    g_ptr_array_unref(setup->left_out);
    g_ptr_array_unref(setup->notes);
    g_free(setup);
}
