#include "policy/config/unit.h"

#include "base/disk.h"
#include "base/path.h"
#include "policy/config/danger.h"
#include "policy/rules/git.h"
#include "policy/rules/scratch.h"
#include "policy/rules/temp_names.h"

#include <string.h>

/* A request is never widened to a shared folder, though a program may ask for one outright. */
static bool is_shared(const Policy *policy, const char *path) {
    return g_str_equal(path, "/") || known_places_match(policy_places(policy), PLACE_SHARED, path);
}

/* Only files have temporary names: ~/.config.bak must not become ~/.config. */
static bool could_own_temp_name(const Subject *subject, const Policy *policy, const char *owner) {
    return !path_is_directory(owner) && !judge_is_too_broad(subject, policy, owner);
}

/* Whether a grant for `owner` would also lift the rule that asks for one of its temporary names. */
static bool asks_alike(const Policy *policy, const char *owner, const Rule *rule) {
    Query query = {.kind = rule->kind, .target = owner, .now = g_get_real_time()};
    Decision decision = policy_decide(policy, &query);
    if (decision.verdict != VERDICT_ASK || !decision.rule)
        return false;

    if (rule->effect == EFFECT_GUARD)
        return decision.rule->effect == EFFECT_GUARD && decision.rule->kind == rule->kind;
    return decision.rule == rule;
}

/* Nobody makes a random name twice, so one that is there already may well be a file in its own right. */
static bool only_looks_temporary(const char *path) {
    return temp_name_has_random_end(path) && access(path, F_OK) == 0;
}

/* The file that a temporary name goes with, or else the path itself. `rule` asks for the path, and may be NULL. */
static char *unit_of_file(const Subject *subject, const Policy *policy, const char *path, const Rule *rule) {
    g_auto(GStrv) owners = temp_name_owners(path);
    if (!owners || path_is_directory(path) || only_looks_temporary(path))
        return g_strdup(path);

    /* A copy of a secret that is there already was kept on purpose, and reading it is no reason to offer the other. */
    if (rule && rule->kind == KIND_READ && access(path, F_OK) == 0)
        return g_strdup(path);

    const char *best = NULL;
    for (char **owner = owners; *owner; owner++) {
        if (!could_own_temp_name(subject, policy, *owner))
            continue;
        if (rule && !asks_alike(policy, *owner, rule))
            continue;
        if (!best || access(*owner, F_OK) == 0)
            best = *owner;
    }
    return g_strdup(best ? best : path);
}

/* In a folder that is guarded as a whole, a name that does not tell its file can only go with the folder. */
static char *unit_of_guard(const Subject *subject, const Policy *policy, const char *path, const Rule *guard) {
    if (guard->kind != KIND_WRITE || guard->is_git_dir || !temp_name_is_anonymous(path))
        return unit_of_file(subject, policy, path, guard);

    g_autofree char *folder = g_path_get_dirname(path);
    return g_strdup(asks_alike(policy, folder, guard) ? folder : path);
}

/* Such as ~/.bashrc.bak, which a rule for ~/.bashrc asks about. */
static bool is_folder_beside(const char *path, const Rule *rule) {
    return !path_within(rule->target, path) && path_is_directory(path);
}

/* The unit that a rule or a guard gives, or NULL if it is the path that decides. */
static char *unit_of_rule(const Subject *subject, const Policy *policy, const char *path, const Rule *rule) {
    if (rule->effect == EFFECT_GUARD)
        return unit_of_guard(subject, policy, path, rule);

    /* A secret is asked for as one file. */
    bool is_inside = path_below(path, rule->target);
    if (is_inside && rule->kind == KIND_READ && !judge_is_too_broad(subject, policy, path))
        return unit_of_file(subject, policy, path, rule);

    /* A grant for a whole git directory would lift all its guards, and a project's [ask] needs no trust. */
    if (is_inside && git_is_dot_git(rule->target))
        return g_strdup(path);

    if (!is_inside && (only_looks_temporary(path) || is_folder_beside(path, rule)))
        return g_strdup(path);
    if (judge_is_too_broad(subject, policy, rule->target))
        return NULL;
    return g_strdup(rule->target);
}

/* The first folder on the way to `path` that is neither too broad nor shared; or the path itself. */
static char *widest_unit(const Subject *subject, const Policy *policy, const char *path) {
    char *widest = g_strdup("/");
    while (!g_str_equal(widest, path)) {
        if (!judge_is_too_broad(subject, policy, widest) && !is_shared(policy, widest))
            break;

        char *next = path_step(widest, path);
        g_free(widest);
        widest = next;
    }
    return widest;
}

/* The nearest working tree of git at or above `path`, no wider than `widest`; or NULL. */
static char *repository_of(const char *path, const char *widest) {
    g_autofree char *directory = g_strdup(path);
    while (path_within(directory, widest)) {
        g_autofree char *dot_git = git_dot_git_of(directory);
        if (access(dot_git, F_OK) == 0)
            return g_steal_pointer(&directory);

        path_go_up(directory);
    }
    return NULL;
}

/* In home, in /tmp and beside the project, the top folders are what people know. Elsewhere they may be whole disks. */
static bool is_familiar(const Subject *subject, const Policy *policy, const char *folder) {
    if (path_within(folder, subject->home) || scratch_root(folder))
        return true;
    if (!subject->project)
        return false;

    g_autofree char *parent = g_path_get_dirname(folder);
    return path_below(subject->project, parent) && !is_shared(policy, parent);
}

char *unit_for_path(const Subject *subject, const Policy *policy, const char *path, const Rule *rule) {
    char *by_rule = rule ? unit_of_rule(subject, policy, path, rule) : NULL;
    if (by_rule)
        return by_rule;

    g_autofree char *widest = widest_unit(subject, policy, path);
    if (g_str_equal(widest, path))
        return unit_of_file(subject, policy, path, NULL);

    char *repository = repository_of(path, widest);
    if (repository)
        return repository;

    if (is_familiar(subject, policy, widest))
        return g_steal_pointer(&widest);
    if (path_is_directory(path))
        return g_strdup(path);
    return g_path_get_dirname(path);
}

char *unit_wider_folder(const Subject *subject, const Policy *policy, Kind kind, const char *unit) {
    g_autofree char *parent = g_path_get_dirname(unit);

    /* Only a folder is offered that a request for something else in it would be widened to. */
    g_autofree char *neighbour = g_build_filename(parent, "any", NULL);
    g_autofree char *neighbours_unit = unit_for_path(subject, policy, neighbour, NULL);
    if (!path_within(parent, neighbours_unit))
        return NULL;

    if (kind == KIND_WRITE && danger_is_on_search_path(parent, g_getenv("PATH")))
        return NULL;
    return g_steal_pointer(&parent);
}
