#include "broker/call/claims.h"

#include "broker/kernel/locks.h"

#include <stdatomic.h>
#include <string.h>

/* A pass that has missed more releases than this cannot tell what they were for, and starts over. */
enum { REMEMBERED_RELEASES = 128 };

typedef struct {
    const Call *holder;
    char *path;
    ClaimType type;
} Claim;

/* tables_lock guards all of it. Only `releases` may be read without. */
struct Claims {
    GArray *held;
    Claim released[REMEMBERED_RELEASES]; /* a ring, in which release number N is at N modulo its size */
    _Atomic guint64 releases;
    guint waiters;
    GCond has_released;
};

Claims *claims_new(void) {
    Claims *claims = g_new0(Claims, 1);
    claims->held = g_array_new(FALSE, FALSE, sizeof(Claim));
    return claims;
}

/* Whether one path is or lies below the other. Case is ignored, since some file systems ignore it. */
static bool paths_overlap(const char *one, const char *other) {
    size_t one_length = strlen(one);
    size_t other_length = strlen(other);
    size_t common = MIN(one_length, other_length);
    if (g_ascii_strncasecmp(one, other, common) != 0)
        return false;

    bool shorter_is_root = common == 1;
    const char *longer = one_length > other_length ? one : other;
    return shorter_is_root || longer[common] == '\0' || longer[common] == '/';
}

static bool conflicts(const Claim *claim, const char *path, ClaimType type) {
    if (claim->type == CLAIM_SHARED && type == CLAIM_SHARED)
        return false;
    return paths_overlap(claim->path, path);
}

static bool is_held_by_another(const Claims *claims, const Call *call, const char *path, ClaimType type) {
    for (guint i = 0; i < claims->held->len; i++) {
        const Claim *claim = &g_array_index(claims->held, Claim, i);
        if (claim->holder != call && conflicts(claim, path, type))
            return true;
    }
    return false;
}

static bool was_held_since(const Claims *claims, guint64 first_release, const char *path, ClaimType type) {
    guint64 releases = claims->releases;
    if (releases - first_release > REMEMBERED_RELEASES)
        return true;

    for (guint64 number = first_release; number < releases; number++)
        if (conflicts(&claims->released[number % REMEMBERED_RELEASES], path, type))
            return true;
    return false;
}

void claims_begin_pass(const Claims *claims, Call *call) {
    call->pass.releases_seen = claims->releases;
}

bool claims_take(Claims *claims, Call *call, const char *path, ClaimType type) {
    if (call->pass.contested_path)
        return false;

    Claim claim = {call, g_strdup(path), type};
    HOLD_LOCK(&tables_lock);
    if (is_held_by_another(claims, call, path, type) || was_held_since(claims, call->pass.releases_seen, path, type)) {
        call->pass.contested_path = claim.path;
        return false;
    }

    g_array_append_val(claims->held, claim);
    call->pass.claims++;
    return true;
}

/* Takes the claim's path. */
static void remember_release(Claims *claims, Claim claim) {
    Claim *slot = &claims->released[claims->releases % REMEMBERED_RELEASES];
    g_free(slot->path);
    *slot = claim;
    claims->releases++;
}

void claims_end_pass(Claims *claims, Call *call) {
    if (call->pass.claims == 0)
        return;

    HOLD_LOCK(&tables_lock);
    for (guint end = claims->held->len; end > 0; end--) {
        Claim claim = g_array_index(claims->held, Claim, end - 1);
        if (claim.holder != call)
            continue;

        /* A call that lost a contest has changed nothing. If that counted, two could keep each other starting over. */
        g_array_remove_index_fast(claims->held, end - 1);
        if (call->pass.contested_path)
            g_free(claim.path);
        else
            remember_release(claims, claim);
    }

    call->pass.claims = 0;
    if (claims->waiters > 0)
        g_cond_broadcast(&claims->has_released);
}

void claims_await(Claims *claims, const char *path) {
    HOLD_LOCK(&tables_lock);
    claims->waiters++;
    while (is_held_by_another(claims, NULL, path, CLAIM_EXCLUSIVE))
        lock_wait(&tables_lock, &claims->has_released);
    claims->waiters--;
}
