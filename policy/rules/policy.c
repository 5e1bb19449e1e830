#include "policy/rules/policy.h"

#include "base/path.h"
#include "policy/rules/guard.h"
#include "policy/rules/net.h"

#include <string.h>

struct Policy {
    Policy *below;
    Guards *guards;
    KnownPlaces *places;
    GPtrArray *rules;
    GHashTable *by_key; /* path or host → GPtrArray of its rules, so that a decision costs one lookup per component */
    GPtrArray *barriers;        /* the file rules that protect, deny or ask */
    GHashTable *above_barriers; /* their ancestors */
};

/* The rules that speak about one query: of each effect, the most specific. */
typedef struct {
    const Query *query;
    const Rule *rule[EFFECT_QUIET + 1];
    const Rule *lifter; /* the most specific deliberate allow */
    const Rule *warner; /* the most specific ask that warns */
} Matches;

void rule_free(gpointer rule) {
    g_free(((Rule *)rule)->target);
    g_free(((Rule *)rule)->origin);
    g_free(((Rule *)rule)->grant);
    g_free(rule);
}

Policy *policy_new(Policy *below) {
    Policy *policy = g_atomic_rc_box_new0(Policy);
    policy->below = below ? policy_ref(below) : NULL;
    policy->places = below ? below->places : known_places_new();
    policy->rules = g_ptr_array_new_with_free_func(rule_free);
    policy->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    policy->barriers = g_ptr_array_new();
    policy->above_barriers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return policy;
}

Policy *policy_ref(Policy *policy) {
    return g_atomic_rc_box_acquire(policy);
}

static void policy_clear(gpointer data) {
    Policy *policy = data;
    g_clear_pointer(&policy->guards, guards_free);
    if (!policy->below)
        known_places_free(policy->places);
    g_hash_table_unref(policy->above_barriers);
    g_ptr_array_unref(policy->barriers);
    g_hash_table_unref(policy->by_key);
    g_ptr_array_unref(policy->rules);
    g_clear_pointer(&policy->below, policy_unref);
}

void policy_unref(Policy *policy) {
    g_atomic_rc_box_release_full(policy, policy_clear);
}

/* Ranges have no name to look up, and share a key with "*". */
static char *rule_key(const Rule *rule) {
    if (rule->kind != KIND_NET)
        return g_strdup(rule->target);
    return strchr(rule->target, '/') ? g_strdup("*") : net_host(rule->target, NULL);
}

static void add_barrier(Policy *policy, Rule *rule) {
    g_ptr_array_add(policy->barriers, rule);
    g_autofree char *ancestor = g_strdup(rule->target);
    while (path_go_up(ancestor) && g_hash_table_add(policy->above_barriers, g_strdup(ancestor)))
        continue;
}

void policy_add(Policy *policy, const Rule *rule) {
    Rule *copy = g_memdup2(rule, sizeof *rule);
    copy->target = g_strdup(rule->target);
    copy->origin = g_strdup(rule->origin);
    copy->grant = g_strdup(rule->grant);
    g_ptr_array_add(policy->rules, copy);

    g_autofree char *key = rule_key(copy);
    GPtrArray *same_key = g_hash_table_lookup(policy->by_key, key);
    if (!same_key)
        g_hash_table_insert(policy->by_key, g_steal_pointer(&key), same_key = g_ptr_array_new());
    g_ptr_array_add(same_key, copy);
    if (copy->effect < EFFECT_ALLOW && kind_is_file(copy->kind))
        add_barrier(policy, copy);
}

void policy_add_restriction(Policy *policy, const Rule *rule, const GPtrArray *trail) {
    Rule spelled = *rule;
    policy_add(policy, rule);
    for (guint i = 1; i < trail->len; i += 2) {
        spelled.target = trail->pdata[i];
        policy_add(policy, &spelled);
    }
}

void policy_set_guards(Policy *policy, Guards *guards) {
    policy->guards = guards;
}

const Guards *policy_guards(const Policy *policy) {
    while (!policy->guards && policy->below)
        policy = policy->below;
    return policy->guards;
}

KnownPlaces *policy_places(const Policy *policy) {
    return policy->places;
}

GPtrArray *policy_rules(const Policy *policy) {
    GPtrArray *all = g_ptr_array_new();
    for (; policy; policy = policy->below)
        g_ptr_array_extend(all, policy->rules, NULL, NULL);
    return all;
}

static bool net_applies(const Rule *rule, const Query *query) {
    if (!query->any_port || rule->effect != EFFECT_ALLOW)
        return net_covers(rule->target, query->target);
    g_autofree char *host = net_host(rule->target, NULL);
    return net_covers(host, query->target);
}

/* An allow of write gives read; a bar on read bars write too, since write would give read. */
static bool rule_applies(const Rule *rule, const Query *query) {
    if (rule->expires && rule->expires <= query->now)
        return false;
    if (query->kind == KIND_NET)
        return rule->kind == KIND_NET && net_applies(rule, query);
    if (query->kind == KIND_SOCKET && rule->effect == EFFECT_PROTECT && rule->kind == KIND_READ)
        return true;
    return rule->effect == EFFECT_ALLOW ? kind_includes(rule->kind, query->kind)
                                        : kind_includes(query->kind, rule->kind);
}

/* Rules must be offered from the most specific to the least. */
static void matches_offer(Matches *matches, const Rule *rule) {
    if (!rule_applies(rule, matches->query))
        return;
    if (!matches->rule[rule->effect])
        matches->rule[rule->effect] = rule;
    if (rule->effect == EFFECT_ALLOW && rule->deliberate && !matches->lifter)
        matches->lifter = rule;
    if (rule->effect == EFFECT_ASK && rule->warns && !matches->warner)
        matches->warner = rule;
}

static void match_at(Matches *matches, const Policy *policy, const char *path, bool files_only) {
    for (; policy; policy = policy->below) {
        const GPtrArray *rules = policy->rules->len ? g_hash_table_lookup(policy->by_key, path) : NULL;
        for (guint i = 0; rules && i < rules->len; i++) {
            const Rule *rule = rules->pdata[i];
            if (rule->is_file || !files_only)
                matches_offer(matches, rule);
        }
    }
}

static void match_path(Matches *matches, const Policy *policy) {
    g_autofree char *path = g_strdup(matches->query->target);
    g_autofree char *owner = path_sibling_owner(path);

    match_at(matches, policy, path, false);
    if (owner)
        match_at(matches, policy, owner, true);
    while (path_go_up(path))
        match_at(matches, policy, path, false);
}

static void match_name(Matches *matches, const Policy *policy) {
    const Query *query = matches->query;
    g_autofree char *name = query->kind == KIND_NET ? net_host(query->target, NULL) : g_strdup(query->target);
    match_at(matches, policy, name, false);
    for (char *dot = name; query->kind == KIND_NET && *dot && (dot = strchr(dot + 1, '.'));) {
        dot[-1] = '*';
        match_at(matches, policy, dot - 1, false);
    }
    match_at(matches, policy, "*", false);
}

static bool lifts(const Rule *allow, const Rule *ask, const Query *query) {
    return allow && (target_covers(ask->kind, ask->target, allow->target) || g_str_equal(allow->target, query->target));
}

/* The guard of one kind that stands in the way inside the tree that `allow` opens, or NULL. */
static const Rule *guard_of(const Guards *guards, Kind kind, const Rule *allow, const Matches *matches) {
    const Query *query = matches->query;
    const Rule *lifter = matches->lifter;
    const Rule *guard = guards_match(guards, kind, allow, query->target, query);
    if (guard)
        return lifter && (g_str_equal(lifter->target, query->target) ||
                          guards_match(guards, kind, lifter, lifter->target,
                                       &(Query){.is_directory = kind == KIND_READ && !lifter->is_file}))
                   ? NULL
                   : guard;
    if (!query->spelled || (lifter && g_str_equal(lifter->target, query->target)))
        return NULL;
    return guards_match(guards, kind, allow, query->spelled, query);
}

static const Rule *find_guard(const Policy *policy, const Matches *matches) {
    const Guards *guards = policy_guards(policy);
    const Rule *allow = matches->rule[EFFECT_ALLOW];
    const Query *query = matches->query;
    if (!guards || !allow || allow->unguarded || !kind_is_file(query->kind))
        return NULL;
    bool adds_code = query->kind == KIND_WRITE && !query->adds_nothing && (query->subtree || !query->is_directory);
    return guard_of(guards, KIND_READ, allow, matches)
               ?: adds_code ? guard_of(guards, KIND_WRITE, allow, matches)
                            : NULL;
}

static Decision decide_one(const Policy *policy, const Query *query) {
    Matches matches = {.query = query};
    (query->target[0] == '/' ? match_path : match_name)(&matches, policy);

    const Rule *bar = matches.rule[EFFECT_PROTECT] ?: matches.rule[EFFECT_DENY];
    if (bar)
        return (Decision){VERDICT_DENY, bar};

    const Rule *ask = matches.rule[EFFECT_ASK];
    const Rule *allow = ask ? matches.lifter : matches.rule[EFFECT_ALLOW];
    if (!ask || lifts(allow, ask, query))
        ask = find_guard(policy, &matches);
    if (!ask && allow)
        return (Decision){VERDICT_ALLOW, allow};
    if (matches.rule[EFFECT_QUIET])
        return (Decision){VERDICT_DENY, matches.rule[EFFECT_QUIET]};
    return (Decision){VERDICT_ASK, ask};
}

Decision policy_decide(const Policy *policy, const Query *query) {
    Decision worst = decide_one(policy, query);
    for (const Policy *layer = policy; query->subtree && layer; layer = layer->below) {
        if (!g_hash_table_contains(layer->above_barriers, query->target))
            continue;
        for (guint i = 0; i < layer->barriers->len && worst.verdict != VERDICT_DENY; i++) {
            const Rule *barrier = layer->barriers->pdata[i];
            if (!path_below(barrier->target, query->target) || !rule_applies(barrier, query))
                continue;
            Decision inner =
                decide_one(policy, &(Query){.kind = query->kind, .target = barrier->target, .now = query->now});
            if (inner.verdict > worst.verdict)
                worst = inner;
        }
    }
    return worst;
}

const Rule *policy_find_warning(const Policy *policy, const Query *query) {
    Matches matches = {.query = query};
    match_path(&matches, policy);
    return matches.warner ?: find_guard(policy, &matches);
}
