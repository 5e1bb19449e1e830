#include "policy/scan/scan.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/rules/git.h"
#include "policy/rules/guard.h"
#include "policy/rules/temp_names.h"
#include "policy/scan/scan_cache.h"

#include <dirent.h>

typedef struct {
    const Policy *policy;
    Policy *extended;        /* the same, or NULL if no rule is to be added */
    GPtrArray *repositories; /* or NULL */
    GPtrArray *notes;        /* or NULL */
    GStrvBuilder *secrets;   /* or NULL */
    const Guards *guards;
    const char *tree;
    bool is_clean;
} Scan;

static void add_ask(Policy *policy, Kind kind, const char *path, const char *origin, bool is_guard) {
    g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *canonical = path_canonical(path, spellings);

    /* A rule for all of home, or for /dev/null, would put everything that a run does behind a prompt. */
    if (path_within(places_home(), canonical) || path_within(canonical, "/dev"))
        return;

    Rule rule = {.effect = EFFECT_ASK, .kind = kind, .target = canonical, .origin = (char *)origin, .warns = true};
    rule.is_guard = is_guard;
    rule.is_file = kind == KIND_READ && !path_is_directory(canonical);
    policy_add_restriction(policy, &rule, spellings);
}

void scan_add_ask(Policy *policy, Kind kind, const char *path, const char *origin) {
    add_ask(policy, kind, path, origin, kind == KIND_WRITE);
}

void scan_close_tree(Policy *policy, const char *tree, const char *origin) {
    add_ask(policy, KIND_WRITE, tree, origin, false);
}

/* The guard that makes `path` ask, or NULL. */
static const Rule *guard_at(const Scan *scan, Kind kind, const char *path) {
    Query query = {.kind = kind, .target = path, .subtree = kind == KIND_WRITE};
    Decision decision = policy_decide(scan->policy, &query);
    if (decision.verdict != VERDICT_ASK || !decision.rule)
        return NULL;

    return decision.rule->effect == EFFECT_GUARD ? decision.rule : NULL;
}

static const Rule *guard_of_link_to_file(const Scan *scan, const char *link) {
    const Rule *guard = guard_at(scan, KIND_READ, link);
    if (guard)
        return guard;

    return guard_at(scan, KIND_WRITE, link);
}

static const Rule *guard_of_link_to_folder(const Scan *scan, const char *link) {
    /* Only a file can be a secret. */
    const Rule *guard = guard_at(scan, KIND_WRITE, link);
    if (!guard || guard->kind == KIND_READ)
        return NULL;

    /* A link to a git directory or to the tree's top would put all ordinary work behind a prompt. */
    g_autofree char *target = path_canonical(link, NULL);
    if (git_is_dot_git(link) || path_within(scan->tree, target))
        return NULL;

    return guard;
}

static void guard_link_target(const Scan *scan, const char *link) {
    const Rule *guard =
        path_is_directory(link) ? guard_of_link_to_folder(scan, link) : guard_of_link_to_file(scan, link);
    if (guard)
        scan_add_ask(scan->extended, guard->kind, link, guard->origin);
}

static void note_repository(const Scan *scan, const char *path, const char *name, unsigned type) {
    if (git_is_dot_git(name))
        g_ptr_array_add(scan->repositories, g_path_get_dirname(path));
    else if (type == DT_DIR && git_starts_with_bare_name(name))
        g_ptr_array_add(scan->repositories, g_strdup(path));
}

static bool is_device(unsigned type) {
    return type == DT_CHR || type == DT_BLK;
}

static bool matters(const char *folder, const char *name, unsigned type, const Guards *guards) {
    if (type != DT_DIR)
        return type == DT_LNK || is_device(type) || guards_may_match(guards, name);

    /* Some people keep their worktrees in a git directory, so only git's own folders there are left out. */
    if (git_is_dot_git(folder) && git_is_storage_name(name))
        return false;

    return !guards_is_dependency_dir(guards, name);
}

static void note_secret(Scan *scan, const char *path) {
    /* The user may fill in a copy while the run lasts. Only a sealed run would then be kept from reading it. */
    if (guards_is_template(scan->guards, path) && scan->extended)
        scan->is_clean = false;

    const Rule *guard = guard_at(scan, KIND_READ, path);
    if (!guard)
        return;
    scan->is_clean = false;
    if (scan->secrets)
        g_strv_builder_add(scan->secrets, path);

    /* .env.devEU1 looks like a temporary name of .env, but is a secret of its own, which no grant for .env opens. */
    if (scan->extended && temp_name_has_random_end(path))
        scan_add_ask(scan->extended, KIND_READ, path, guard->origin);
}

static void visit(const char *path, const char *name, unsigned type, void *data) {
    Scan *scan = data;

    if (scan->repositories)
        note_repository(scan, path, name, type);
    if (type == DT_DIR)
        return;

    if (is_device(type))
        scan->is_clean = false;
    if (guards_may_match(scan->guards, name))
        note_secret(scan, path);
    if (type == DT_LNK && scan->extended)
        guard_link_target(scan, path);
}

static bool run_scan(Scan *scan) {
    if (!path_is_directory(scan->tree))
        return true;

    scan->guards = policy_guards(scan->policy);
    scan->is_clean = true;
    WalkEnd end = scan_cache_walk(scan->tree, scan->guards, matters, visit, scan);
    if (end == WALK_MET_LIMIT && scan->notes)
        g_ptr_array_add(scan->notes,
                        g_strdup_printf("%s is too large to search for secrets, so this run is sealed and reads more "
                                        "slowly; name its generated folders as dependencies under [guard] in a "
                                        "profile, or give a smaller --project",
                                        scan->tree));

    return end == WALK_COMPLETE && scan->is_clean;
}

void scan_guard_masked_file(Policy *policy, const Rule *rule) {
    if (rule->kind != KIND_MASK || rule->effect != EFFECT_ALLOW || rule->unguarded)
        return;

    Decision reading = policy_decide(policy, &(Query){.kind = KIND_READ, .target = rule->target});
    if (reading.verdict == VERDICT_ALLOW && g_file_test(rule->target, G_FILE_TEST_IS_REGULAR))
        scan_add_ask(policy, KIND_READ, rule->target, rule->origin);
}

static void guard_masked_files(Policy *policy, const char *tree) {
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->kind == KIND_MASK && path_below(rule->target, tree))
            scan_guard_masked_file(policy, rule);
    }
}

bool scan_tree(Policy *policy, const char *tree, GPtrArray *repositories, GPtrArray *notes) {
    guard_masked_files(policy, tree);

    Scan scan = {.policy = policy, .extended = policy, .repositories = repositories, .notes = notes, .tree = tree};
    return run_scan(&scan);
}

bool scan_is_clean(const Policy *policy, const char *tree) {
    Scan scan = {.policy = policy, .tree = tree};
    return run_scan(&scan);
}

GStrv scan_find_secrets(const Policy *policy, const char *tree) {
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    run_scan(&(Scan){.policy = policy, .secrets = secrets, .tree = tree});
    return g_strv_builder_end(secrets);
}
