#include "daemon/requests/settlement.h"

/* An allow of write gives read. A deny of read takes write too, since write would give read. */
static bool kind_applies(const Grant *grant, Kind asked) {
    if (grant->verdict == VERDICT_DENY)
        return kind_includes(asked, grant->kind);
    return kind_includes(grant->kind, asked);
}

/* A guard yields for certain only to an allow that names the request's target, or something within the guard. */
static bool guard_may_stay(const Grant *grant, const Request *request) {
    if (!request->guard || grant->verdict == VERDICT_DENY)
        return false;
    if (g_str_equal(grant->target, request->target))
        return false;
    return !target_covers(request->kind, request->guard, grant->target);
}

/* The call needed the file, and its masked view will do. */
static bool serves_masked(const Grant *grant, const Request *request) {
    if (grant->kind != KIND_MASK || grant->verdict != VERDICT_ALLOW || !request->mask)
        return false;
    return g_str_equal(grant->target, request->mask) || g_str_equal(grant->target, request->path);
}

Settlement settlement_of(const Grant *grant, const Request *request) {
    if (serves_masked(grant, request))
        return SETTLES_REQUEST;
    if (grant->kind == KIND_MASK && request->mask)
        return SETTLES_SOME_CALLS;
    if (!kind_applies(grant, request->kind))
        return SETTLES_NOTHING;

    bool covers = target_covers(request->kind, grant->target, request->target);
    if (guard_may_stay(grant, request))
        return covers ? SETTLES_IF_GUARD_YIELDS : SETTLES_NOTHING;
    return covers ? SETTLES_REQUEST : SETTLES_SOME_CALLS;
}
