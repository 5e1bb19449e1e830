#include "policy/config/cache_setup.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/cache.h"
#include "policy/config/profile_path.h"
#include "policy/config/written_rule.h"
#include "policy/rules/judge.h"
#include "policy/rules/scratch.h"

#include <string.h>

enum { DIGEST_LENGTH = 8 };

/* The part of the user's variable that names a folder, or NULL. Among options, the last one holds. */
static char *users_value(const Cache *cache, const char *variable) {
    const char *value = g_getenv(variable);
    if (!value || !value[0])
        return NULL;
    if (!cache->prefix)
        return g_strdup(value);

    const char *option = g_strrstr(value, cache->prefix);
    if (!option)
        return NULL;

    const char *folder = option + strlen(cache->prefix);
    return g_strndup(folder, strcspn(folder, " \t\n"));
}

/* A value such as "off", or a folder in the project, works inside a run as it is. */
static bool works_in_run(const Setup *setup, const char *value) {
    g_autofree char *folder = profile_path_of_value(value);
    if (!folder)
        return true;

    g_autofree char *canonical = path_canonical(folder, NULL);
    return setup->project && path_within(canonical, setup->project);
}

static bool stays_as_it_is(const Setup *setup, const Cache *cache, const char *value) {
    if (g_getenv(cache->variable) && setup_keeps_variable(setup, cache->variable))
        return true;
    return value && works_in_run(setup, value);
}

/* The last of `yours` is where the tool keeps its cache unless it is told otherwise. */
static char *find_users_folder(const Cache *cache, const char *value, bool *is_moved) {
    *is_moved = true;
    if (value)
        return profile_path_of_value(value);

    for (guint i = 0; i < cache->yours->len; i++) {
        char *folder = profile_path_expand(cache->yours->pdata[i], "/");
        *is_moved = i + 1 < cache->yours->len;
        if (folder)
            return folder;
    }
    return NULL;
}

/* The agent's folder holds links into the user's, so each place that the user moves a cache to gets its own. */
static char *choose_own_folder(const Setup *setup, const Cache *cache, bool is_moved) {
    g_autofree char *name = g_ascii_strdown(cache->variable, -1);
    if (!is_moved || !cache->users || cache->shares->len == 0)
        return g_build_filename(setup->cache, name, NULL);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, cache->users, -1);
    return g_strdup_printf("%s/%s-%.*s", setup->cache, name, DIGEST_LENGTH, digest);
}

/* A variable may name any folder, and must not open home or /tmp by that. */
static bool can_be_cache(const Setup *setup, const Share *share) {
    const char *path = share->source;
    if (path_within(places_home(), path) || (setup->project && path_within(setup->project, path)))
        return false;
    if (!g_str_equal(share->name, "."))
        return true;

    Subject subject = {.home = places_home(), .project = setup->project};
    if (judge_is_too_broad(&subject, setup->policy, path))
        return false;
    if (g_strcmp0(scratch_root(path), path) == 0)
        return false;
    return !known_places_match(policy_places(setup->policy), PLACE_SHARED, path);
}

/* The tool would read such a file twice if the agent's folder had it too, and add up the lists in it. */
static bool is_found_from_project(const Setup *setup, const Cache *cache, const Share *share, bool is_moved) {
    if (share->type != SHARE_SETTINGS || is_moved || !setup->project)
        return false;

    g_autofree char *parent = g_path_get_dirname(cache->users);
    return path_within(setup->project, parent);
}

static void add_rules(Setup *setup, const Share *share, const GPtrArray *trail) {
    Rule rule = {
        .effect = EFFECT_ALLOW,
        .kind = KIND_EXEC,
        .target = share->source,
        .origin = share->origin,
        .is_file = share->type == SHARE_SETTINGS,
        .unguarded = true,
    };
    policy_add(setup->policy, &rule);
    if (share->type != SHARE_READ_ONLY)
        return;

    /* The ask keeps a grant for a folder above from opening it, and tools that try to write do without. */
    rule.kind = KIND_WRITE;
    rule.effect = EFFECT_ASK;
    policy_add_restriction(setup->policy, &rule, trail);
    rule.effect = EFFECT_QUIET;
    policy_add(setup->policy, &rule);
}

static void open_share(Setup *setup, Share *share) {
    if (access(share->source, F_OK) < 0)
        return;

    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *spelled = g_steal_pointer(&share->source);
    share->source = path_canonical(spelled, trail);

    const char *obstacle = NULL;
    if (trail_could_be_redirected(setup->policy, trail))
        obstacle = "it passes through a symlink that a run could have made";
    else if (!can_be_cache(setup, share))
        obstacle = "that folder holds more than a cache";
    if (obstacle) {
        g_ptr_array_add(setup->notes, g_strdup_printf("%s is not shared with the run: %s", spelled, obstacle));
        return;
    }

    add_rules(setup, share, trail);
    share->is_open = true;
}

static void apply(Setup *setup, Cache *cache) {
    g_autofree char *value = users_value(cache, cache->variable);
    if (!value && cache->also)
        value = users_value(cache, cache->also);
    if (stays_as_it_is(setup, cache, value))
        return;

    bool is_moved = false;
    cache->users = find_users_folder(cache, value, &is_moved);

    bool shares_something = false;
    for (guint i = 0; cache->users && i < cache->shares->len; i++) {
        Share *share = cache->shares->pdata[i];
        bool is_top = g_str_equal(share->name, ".");
        share->source = g_build_filename(cache->users, is_top ? NULL : share->name, NULL);
        if (!is_found_from_project(setup, cache, share, is_moved))
            open_share(setup, share);
        shares_something |= share->is_open;
    }

    if (shares_something || !cache->is_optional)
        cache->own = choose_own_folder(setup, cache, is_moved);
}

void cache_setup_apply(Setup *setup) {
    /* Of several caches for one variable, the first holds, as the user's profiles come before the shipped ones. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < setup->caches->len; i++) {
        Cache *cache = setup->caches->pdata[i];
        if (g_hash_table_add(seen, cache->variable))
            apply(setup, cache);
    }
}
