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

bool lift_check_miss(const Lifter *lifter, const Miss *miss, const Grant *allow, GError **error) {
    g_autoptr(GPtrArray) denies = find_denies(lifter, miss->run, error);
    if (!denies)
        return false;

    for (guint i = 0; i < denies->len; i++) {
        const StoredGrant *stored = denies->pdata[i];
        const Grant *deny = &stored->grant;
        if (!stored->is_understood || deny->run || is_answer_to(deny, miss))
            continue;
        if (!opposition_exists(deny, allow))
            continue;
        if (target_covers(deny->kind, deny->target, miss->request->path))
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
