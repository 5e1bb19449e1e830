#include "broker/client/grant_cache.h"

#include "broker/client/grant_list.h"
#include "broker/kernel/locks.h"
#include "protocol/protocol.h"

#define RETRY_AFTER G_TIME_SPAN_SECOND

struct GrantCache {
    DaemonLink *link;
    Policy *at_launch;
    char *state_dir;
    PendingCall *first_fetch;

    /* When a fetch that failed is tried again; NEVER after one that succeeded. */
    _Atomic gint64 retry_at;

    /* tables_lock guards these. While `is_refreshing`, the rest belongs to the one thread that refreshes. */
    bool is_refreshing;
    GCond refreshed;

    const atomic_uint *announced; /* the daemon's generation */
    guint reconnections;          /* of the link, when that was mapped */
    guint seen;                   /* what was announced at the last fetch, even if that failed */
    GrantList *grants;
    guint generation; /* of `grants` */
    bool is_current;  /* the last fetch succeeded */
    Policy *policy;
    gint64 deadline; /* of the first timed grant in the policy, or NEVER */
};

static void deny_everything(Policy *policy) {
    for (Kind kind = KIND_READ; kind < KIND_URL; kind++) {
        Rule rule = {.effect = EFFECT_DENY, .kind = kind, .origin = "askfirst until askfirstd answers again"};
        rule.target = "*";
        policy_add(policy, &rule);

        rule.target = "/";
        if (kind != KIND_NET && !kind_acts_as_user(kind))
            policy_add(policy, &rule);
    }
}

static bool has_missed_a_deny(const GrantCache *cache) {
    return !cache->is_current && (cache->generation ^ cache->seen) >= GENERATION_OF_DENY;
}

static void build_policy(GrantCache *cache) {
    g_clear_pointer(&cache->policy, policy_unref);
    cache->policy = policy_new(cache->at_launch);
    GrantSelection selection = cache->is_current ? GRANTS_ALL : GRANTS_DENIES;
    cache->deadline = grant_list_add_to_policy(cache->grants, selection, cache->policy);

    /* A deny was acknowledged to the user, and there is no telling what it is for. */
    if (has_missed_a_deny(cache))
        deny_everything(cache->policy);
}

static void take_grants(GrantCache *cache, GVariant *reply) {
    g_autoptr(GVariant) rows = NULL;
    g_variant_get(reply, "(u@*)", &cache->generation, &rows);

    g_clear_pointer(&cache->grants, grant_list_free);
    cache->grants = grant_list_new(rows);
    cache->seen = cache->generation;
    cache->is_current = true;
    cache->retry_at = NEVER;
}

static void fetch_grants(GrantCache *cache) {
    /* A new daemon's counter is another file if the state directory was deleted in between. */
    guint reconnections = daemon_link_reconnections(cache->link);
    if (reconnections != cache->reconnections) {
        const atomic_uint *counter = protocol_map_generation(cache->state_dir, NULL);
        if (counter)
            cache->announced = counter;
        cache->reconnections = reconnections;
    }

    g_autoptr(GVariant) reply = daemon_link_call(cache->link, "FetchGrants", NULL, NULL);
    if (reply) {
        take_grants(cache, reply);
        return;
    }

    cache->seen = *cache->announced;
    cache->is_current = false;
    cache->retry_at = g_get_monotonic_time() + RETRY_AFTER;
}

GrantCache *grant_cache_new(DaemonLink *link) {
    GrantCache *cache = g_new0(GrantCache, 1);
    cache->link = link;
    cache->first_fetch = daemon_link_begin(link, "FetchGrants", NULL);
    return cache;
}

bool grant_cache_load(GrantCache *cache, Policy *at_launch, const char *state_dir, GError **error) {
    cache->at_launch = at_launch;
    cache->state_dir = g_strdup(state_dir);
    cache->announced = protocol_map_generation(state_dir, error);
    if (!cache->announced)
        return false;

    g_autoptr(GVariant) reply = daemon_link_finish(cache->link, g_steal_pointer(&cache->first_fetch), NULL, error);
    if (!reply)
        return false;

    take_grants(cache, reply);
    build_policy(cache);
    return true;
}

GStrv grant_cache_lasting_programs(const GrantCache *cache) {
    return grant_list_lasting_programs(cache->grants);
}

Policy *grant_cache_floor_policy(const GrantCache *cache) {
    Policy *policy = policy_new(cache->at_launch);
    grant_list_add_to_policy(cache->grants, GRANTS_FOR_FLOOR, policy);
    return policy;
}

static bool needs_fetch(const GrantCache *cache) {
    if (cache->seen != *cache->announced)
        return true;
    if (cache->reconnections != daemon_link_reconnections(cache->link))
        return true;
    return !cache->is_current && g_get_monotonic_time() >= cache->retry_at;
}

static bool has_expired_grant(const GrantCache *cache) {
    return cache->deadline != NEVER && protocol_uptime() >= cache->deadline;
}

/* The caller holds the lock, which is let go meanwhile. Other threads wait, since they could judge nothing. */
static void refresh(GrantCache *cache) {
    bool must_fetch = needs_fetch(cache);
    cache->is_refreshing = true;
    lock_release(&tables_lock);

    if (must_fetch)
        fetch_grants(cache);
    build_policy(cache);

    lock_acquire(&tables_lock);
    cache->is_refreshing = false;
    g_cond_broadcast(&cache->refreshed);
}

Policy *grant_cache_policy(GrantCache *cache, guint *generation) {
    HOLD_LOCK(&tables_lock);
    while (cache->is_refreshing)
        lock_wait(&tables_lock, &cache->refreshed);

    if (needs_fetch(cache) || has_expired_grant(cache))
        refresh(cache);

    *generation = cache->generation;
    return policy_ref(cache->policy);
}

void grant_cache_daemon_is_back(GrantCache *cache) {
    cache->retry_at = 0;
}
