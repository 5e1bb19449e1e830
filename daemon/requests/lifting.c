#include "daemon/requests/lifting.h"

#include "daemon/grants/overlap.h"

/* The StoredGrants that deny something to the run, or NULL. */
static GPtrArray *find_denies(const Lifter *lifter, const RunInfo *run, GError **error) {
    g_autoptr(GPtrArray) denies = stored_grants_new();
    if (!grant_table_find_denies(lifter->store, run, denies, error))
        return NULL;
    return g_steal_pointer(&denies);
}

static bool revoke_deny(const Lifter *lifter, const char *id, Decider by, GError **error) {
    g_autoptr(GPtrArray) revoked = grants_revoke(lifter->grants, id, NULL, by, error);
    if (!revoked)
        return false;

    missed_disown_deny(lifter->missed, id);
    return true;
}

static bool is_answer_to(const Grant *deny, const Miss *miss) {
    return g_ptr_array_find_with_equal_func(miss->denies, deny->id, g_str_equal, NULL);
}

bool lift_denies_of_run(const Lifter *lifter, const RunInfo *run, const Grant *allow, Decider by, GError **error) {
    g_autoptr(GPtrArray) denies = find_denies(lifter, run, error);
    if (!denies)
        return false;

    for (guint i = 0; i < denies->len; i++) {
        const StoredGrant *deny = denies->pdata[i];
        if (!deny->is_understood || !deny->grant.run)
            continue;
        if (!opposition_exists(&deny->grant, allow))
            continue;
        if (!revoke_deny(lifter, deny->grant.id, by, error))
            return false;
    }
    return true;
}

/* Whether the allow says the opposite of all that the deny says, for as long and in as many projects. */
static bool replaces_whole(const Grant *allow, const Grant *deny, const Request *request) {
    if (allow->scope < deny->scope || allow->kind != deny->kind)
        return false;
    if (request->others && g_strv_contains((const char *const *)request->others, deny->target))
        return true;
    return target_covers(deny->kind, allow->target, deny->target);
}

static bool stands_in_way(const Grant *deny, const Miss *miss, const Grant *allow) {
    if (is_answer_to(deny, miss))
        return !replaces_whole(allow, deny, miss->request);
    if (!opposition_exists(deny, allow))
        return false;
    return target_covers(deny->kind, deny->target, miss->request->path);
}

bool lift_check_miss(const Lifter *lifter, const Miss *miss, const Grant *allow, GError **error) {
    g_autoptr(GPtrArray) denies = find_denies(lifter, miss->run, error);
    if (!denies)
        return false;

    for (guint i = 0; i < denies->len; i++) {
        const StoredGrant *stored = denies->pdata[i];
        const Grant *deny = &stored->grant;
        if (!stored->is_understood || deny->run)
            continue;
        if (stands_in_way(deny, miss, allow))
            return fail(error, "grant %s denies that; take it back first with: askfirst revoke %s", deny->id, deny->id);
    }
    return true;
}

bool lift_denies_of_miss(const Lifter *lifter, const Miss *miss, Decider by, GError **error) {
    g_autoptr(GPtrArray) denies = find_denies(lifter, miss->run, error);
    if (!denies)
        return false;

    for (guint i = 0; i < denies->len; i++) {
        const StoredGrant *deny = denies->pdata[i];
        if (!is_answer_to(&deny->grant, miss))
            continue;
        if (!revoke_deny(lifter, deny->grant.id, by, error))
            return false;
    }
    return true;
}
