#include "policy/rules/policy.h"

#include "base/path.h"
#include "policy/rules/net.h"
#include "policy/rules/temp_names.h"

#include <string.h>

#define ANY_TARGET "*"

struct Policy {
    Policy *below;
    Guards *guards;
    KnownPlaces *places;
    GPtrArray *rules;

    /* From a path or host to the GPtrArray of its rules, so that a decision costs one lookup for each of its parts. */
    GHashTable *by_key;

    GPtrArray *restrictions;        /* those of the rules that restrict files */
    GHashTable *above_restrictions; /* the ancestors of their targets */
};

/* The rules that speak about one query. Each is the most specific of its sort, or NULL. */
typedef struct {
    const Query *query;
    const Rule *by_effect[EFFECT_GUARD];
    const Rule *deliberate_allow;
    const Rule *warning_ask;
    const Rule *private_deny;
    const Rule *sharing_allow;
    GPtrArray *all; /* where it is given, it gets every one of them */
} Matches;

Policy *policy_new(Policy *below) {
    Policy *policy = g_atomic_rc_box_new0(Policy);
    policy->below = below ? policy_ref(below) : NULL;
    policy->places = below ? below->places : known_places_new();
    policy->rules = g_ptr_array_new_with_free_func(rule_free);
    policy->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    policy->restrictions = g_ptr_array_new();
    policy->above_restrictions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return policy;
}

Policy *policy_ref(Policy *policy) {
    return g_atomic_rc_box_acquire(policy);
}

static void policy_clear(gpointer data) {
    Policy *policy = data;
    g_clear_pointer(&policy->guards, guards_free);
    g_hash_table_unref(policy->above_restrictions);
    g_ptr_array_unref(policy->restrictions);
    g_hash_table_unref(policy->by_key);
    g_ptr_array_unref(policy->rules);

    if (policy->below)
        policy_unref(policy->below);
    else
        known_places_free(policy->places);
}

void policy_unref(Policy *policy) {
    g_atomic_rc_box_release_full(policy, policy_clear);
}

static char *key_of(const Rule *rule) {
    if (kind_acts_as_user(rule->kind))
        return g_strdup(ANY_TARGET);
    if (rule->kind != KIND_NET)
        return g_strdup(rule->target);

    /* A range of addresses has no name to look up, so it is tried for every host. */
    if (strchr(rule->target, '/'))
        return g_strdup(ANY_TARGET);
    return net_host(rule->target, NULL);
}

static void index_by_key(Policy *policy, Rule *rule) {
    g_autofree char *key = key_of(rule);
    GPtrArray *same_key = g_hash_table_lookup(policy->by_key, key);
    if (!same_key) {
        same_key = g_ptr_array_new();
        g_hash_table_insert(policy->by_key, g_steal_pointer(&key), same_key);
    }

    g_ptr_array_add(same_key, rule);
}

static void index_restriction(Policy *policy, Rule *rule) {
    g_ptr_array_add(policy->restrictions, rule);

    g_autofree char *ancestor = g_strdup(rule->target);
    while (path_go_up(ancestor)) {
        bool is_new = g_hash_table_add(policy->above_restrictions, g_strdup(ancestor));
        if (!is_new)
            return;
    }
}

void policy_add(Policy *policy, const Rule *rule) {
    Rule *copy = g_memdup2(rule, sizeof *rule);
    copy->target = g_strdup(rule->target);
    copy->origin = g_strdup(rule->origin);
    copy->grant = g_strdup(rule->grant);
    g_ptr_array_add(policy->rules, copy);

    index_by_key(policy, copy);
    if (copy->effect < EFFECT_ALLOW && kind_is_file(copy->kind))
        index_restriction(policy, copy);
}

void policy_add_restriction(Policy *policy, const Rule *rule, const GPtrArray *trail) {
    policy_add(policy, rule);

    Rule spelled = *rule;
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
    for (const Policy *layer = policy; layer; layer = layer->below)
        g_ptr_array_extend(all, layer->rules, NULL, NULL);
    return all;
}

bool policy_allows_below(const Policy *policy, const char *path, bool or_at) {
    while (policy->below)
        policy = policy->below;

    for (guint i = 0; i < policy->rules->len; i++) {
        const Rule *rule = policy->rules->pdata[i];
        if (rule->effect != EFFECT_ALLOW)
            continue;
        if (path_below(rule->target, path))
            return true;
        if (or_at && g_str_equal(rule->target, path))
            return true;
    }
    return false;
}

static bool net_rule_applies(const Rule *rule, const Query *query) {
    if (rule->kind != KIND_NET)
        return false;
    if (!query->any_port || rule->effect != EFFECT_ALLOW)
        return net_covers(rule->target, query->target);

    g_autofree char *host = net_host(rule->target, NULL);
    return net_covers(host, query->target);
}

static bool could_add_code(const Query *query) {
    if (query->kind != KIND_WRITE || query->adds_nothing)
        return false;

    /* An empty directory runs nothing, but one that arrives with its contents may. */
    return query->subtree || !query->is_directory;
}

static bool rule_applies(const Rule *rule, const Query *query) {
    if (rule->expires && rule->expires <= query->now)
        return false;
    if (!rule_is_for(rule, query->role, query->server))
        return false;
    if (rule->is_guard && !could_add_code(query))
        return false;
    if (query->kind == KIND_NET)
        return net_rule_applies(rule, query);
    if (kind_acts_as_user(query->kind) && !target_covers(query->kind, rule->target, query->target))
        return false;

    /* A path that is protected from reading is protected from everything, connecting included. */
    if (query->kind == KIND_SOCKET && rule->effect == EFFECT_PROTECT && rule->kind == KIND_READ)
        return true;

    /* An allow of write gives read. A restriction of read restricts write too, since write would give read. */
    if (rule->effect == EFFECT_ALLOW)
        return kind_includes(rule->kind, query->kind);
    return kind_includes(query->kind, rule->kind);
}

/* Paths are offered from the most specific to the least. A host's ports and ranges come in any order. */
static void keep_narrower(const Rule **kept, const Rule *rule) {
    bool is_path = rule->target[0] == '/';
    if (*kept && (is_path || target_covers(rule->kind, rule->target, (*kept)->target)))
        return;
    *kept = rule;
}

/* An ask gives way only to a deliberate allow that names its target or something inside, and not to a wider one. */
static bool allow_lifts_ask(const Rule *allow, const Rule *ask, const Query *query) {
    return target_covers(ask->kind, ask->target, allow->target) || g_str_equal(allow->target, query->target);
}

static void matches_offer(Matches *matches, const Rule *rule) {
    if (!rule_applies(rule, matches->query))
        return;

    if (rule->audience == AUDIENCE_COMMANDS) {
        keep_narrower(&matches->private_deny, rule);
        return;
    }

    keep_narrower(&matches->by_effect[rule->effect], rule);
    if (rule->shares)
        keep_narrower(&matches->sharing_allow, rule);
    if (rule->effect == EFFECT_ASK && rule->warns)
        keep_narrower(&matches->warning_ask, rule);
    if (rule->effect == EFFECT_ALLOW && rule->deliberate)
        keep_narrower(&matches->deliberate_allow, rule);

    if (matches->all)
        g_ptr_array_add(matches->all, (Rule *)rule);
}

static bool covers_sibling(const Rule *rule, const Query *query) {
    bool is_granted = rule->effect == EFFECT_ALLOW && rule->deliberate;
    return rule->is_file && !(is_granted && query->is_no_sibling);
}

static void match_key(Matches *matches, const Policy *policy, const char *key, bool for_sibling) {
    for (const Policy *layer = policy; layer; layer = layer->below) {
        if (layer->rules->len == 0)
            continue;

        const GPtrArray *rules = g_hash_table_lookup(layer->by_key, key);
        for (guint i = 0; rules && i < rules->len; i++) {
            const Rule *rule = rules->pdata[i];
            if (!for_sibling || covers_sibling(rule, matches->query))
                matches_offer(matches, rule);
        }
    }
}

/* Tries the path, then the file that it is a temp or lock sibling of, then each ancestor. */
static void match_path(Matches *matches, const Policy *policy) {
    g_autofree char *path = g_strdup(matches->query->target);
    match_key(matches, policy, path, false);

    g_auto(GStrv) owners = temp_name_owners(path);
    for (char **owner = owners; owner && *owner; owner++)
        match_key(matches, policy, *owner, true);

    while (path_go_up(path))
        match_key(matches, policy, path, false);
}

/* For a.b.example, tries that, then *.b.example, then *.example. */
static void match_host(Matches *matches, const Policy *policy) {
    g_autofree char *host = net_host(matches->query->target, NULL);
    match_key(matches, policy, host, false);
    if (!host[0])
        return;

    for (char *dot = strchr(host + 1, '.'); dot; dot = strchr(dot + 1, '.')) {
        char *wildcard = dot - 1;
        *wildcard = '*';
        match_key(matches, policy, wildcard, false);
    }
}

static Matches find_matches(const Policy *policy, const Query *query, GPtrArray *all) {
    Matches matches = {.query = query, .all = all};
    if (query->target[0] == '/') {
        match_path(&matches, policy);
        return matches;
    }

    if (query->kind == KIND_NET)
        match_host(&matches, policy);
    else
        match_key(&matches, policy, query->target, false);
    match_key(&matches, policy, ANY_TARGET, false);
    return matches;
}

static bool allow_names_target(const Matches *matches) {
    const Rule *allow = matches->deliberate_allow;
    return allow && g_str_equal(allow->target, matches->query->target);
}

static bool ask_is_lifted(const Rule *ask, const GPtrArray *rules, const Query *query) {
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect == EFFECT_ALLOW && rule->deliberate && allow_lifts_ask(rule, ask, query))
            return true;
    }
    return false;
}

/* Of two asks for a host, neither need be the narrower: one may name the port, and the other the exact name. */
static const Rule *find_standing_ask(const Policy *policy, const Query *query) {
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    find_matches(policy, query, rules);

    const Rule *standing = NULL;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect == EFFECT_ASK && !ask_is_lifted(rule, rules, query))
            keep_narrower(&standing, rule);
    }
    return standing;
}

/* A deliberate allow of something that is itself guarded, such as .husky, opens all that it holds. */
static bool allow_names_a_guard(const Guards *guards, Kind kind, const Rule *allow) {
    if (!allow)
        return false;

    Query query = {.is_directory = kind == KIND_READ && !allow->is_file};
    return guards_match(guards, kind, allow, allow->target, &query) != NULL;
}

/* The guard of one kind that stands in the way, on the path as it was resolved or as it was spelled; or NULL. */
static const Rule *find_guard_of_kind(const Guards *guards, Kind kind, const Matches *matches) {
    const Query *query = matches->query;
    const Rule *allow = matches->by_effect[EFFECT_ALLOW];
    if (allow_names_target(matches))
        return NULL;

    const Rule *guard = guards_match(guards, kind, allow, query->target, query);
    if (guard)
        return allow_names_a_guard(guards, kind, matches->deliberate_allow) ? NULL : guard;

    if (!query->spelled)
        return NULL;
    return guards_match(guards, kind, allow, query->spelled, query);
}

static const Rule *find_guard(const Policy *policy, const Matches *matches) {
    const Guards *guards = policy_guards(policy);
    const Rule *allow = matches->by_effect[EFFECT_ALLOW];
    if (!guards || !kind_is_file(matches->query->kind))
        return NULL;
    if (!allow || allow->unguarded)
        return NULL;

    const Rule *secret = matches->query->holds_no_secret ? NULL : find_guard_of_kind(guards, KIND_READ, matches);
    if (secret)
        return secret;

    if (!could_add_code(matches->query))
        return NULL;
    return find_guard_of_kind(guards, KIND_WRITE, matches);
}

/* `asker` is the ask or guard that stands in the way, or NULL where no rule speaks. */
static Decision ask_unless_quiet(const Matches *matches, const Rule *asker) {
    const Rule *quiet = matches->by_effect[EFFECT_QUIET];
    if (quiet)
        return (Decision){VERDICT_DENY, quiet};
    return (Decision){VERDICT_ASK, asker};
}

static bool is_private(const Matches *matches) {
    if (!matches->private_deny)
        return false;
    return !matches->sharing_allow || !path_within(matches->sharing_allow->target, matches->private_deny->target);
}

/*
 * Applies the precedence to the target alone: protected, deny, private, ask or guard, allow. How specific a rule is
 * matters only among those of one effect, and for whether an allow shares what is private or lifts an ask. So a deny
 * holds however wide it is.
 */
static Decision decide_target(const Policy *policy, const Query *query) {
    Matches matches = find_matches(policy, query, NULL);
    if (matches.by_effect[EFFECT_PROTECT])
        return (Decision){VERDICT_DENY, matches.by_effect[EFFECT_PROTECT]};
    if (matches.by_effect[EFFECT_DENY])
        return (Decision){VERDICT_DENY, matches.by_effect[EFFECT_DENY]};
    if (is_private(&matches))
        return (Decision){VERDICT_DENY, matches.private_deny};

    const Rule *ask = matches.by_effect[EFFECT_ASK];
    const Rule *standing_ask = ask ? find_standing_ask(policy, query) : NULL;
    if (standing_ask)
        return ask_unless_quiet(&matches, standing_ask);

    const Rule *guard = find_guard(policy, &matches);
    if (guard)
        return ask_unless_quiet(&matches, guard);

    const Rule *allow = ask ? matches.deliberate_allow : matches.by_effect[EFFECT_ALLOW];
    if (!allow)
        return ask_unless_quiet(&matches, NULL);
    return (Decision){VERDICT_ALLOW, allow};
}

/* The strictest of `worst` and the decisions on what one layer restricts below the target. */
static Decision decide_below(const Policy *policy, const Policy *layer, const Query *query, Decision worst) {
    if (!g_hash_table_contains(layer->above_restrictions, query->target))
        return worst;

    for (guint i = 0; i < layer->restrictions->len && worst.verdict != VERDICT_DENY; i++) {
        const Rule *restriction = layer->restrictions->pdata[i];
        if (!path_below(restriction->target, query->target))
            continue;
        if (!rule_applies(restriction, query))
            continue;

        Query inner = {
            .kind = query->kind,
            .target = restriction->target,
            .role = query->role,
            .server = query->server,
            .now = query->now,
        };
        Decision decision = decide_target(policy, &inner);
        if (decision.verdict > worst.verdict)
            worst = decision;
    }
    return worst;
}

Decision policy_decide(const Policy *policy, const Query *query) {
    Decision decision = decide_target(policy, query);
    if (!query->subtree)
        return decision;

    for (const Policy *layer = policy; layer; layer = layer->below)
        decision = decide_below(policy, layer, query, decision);
    return decision;
}

const Rule *policy_find_warning(const Policy *policy, const Query *query) {
    Matches matches = find_matches(policy, query, NULL);
    if (matches.warning_ask)
        return matches.warning_ask;
    return find_guard(policy, &matches);
}

const Rule *policy_find_credential_rule(const Policy *policy, RuleTest test, const void *data) {
    for (const Policy *layer = policy; layer; layer = layer->below) {
        const GPtrArray *rules = g_hash_table_lookup(layer->by_key, ANY_TARGET);
        for (guint i = 0; rules && i < rules->len; i++) {
            const Rule *rule = rules->pdata[i];
            if (kind_acts_as_user(rule->kind) && test(rule, data))
                return rule;
        }
    }
    return NULL;
}
