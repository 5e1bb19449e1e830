#include "daemon/grants/overlap.h"

static gint64 end_of(const Grant *grant) {
    return grant->expires ? grant->expires : G_MAXINT64;
}

Overlap overlap_of(const Grant *later, const Grant *earlier) {
    bool has_same_verdict = later->verdict == earlier->verdict;

    /* A grant never takes the place of one that would outlast it, or its end would take both away. */
    if (end_of(later) < end_of(earlier))
        return has_same_verdict ? OVERLAP_REDUNDANT : OVERLAP_OPPOSED;

    if (has_same_verdict && end_of(later) == end_of(earlier))
        return OVERLAP_SAME;
    return OVERLAP_REPLACES;
}

bool overlap_opposes(const Grant *deny, const Grant *allow) {
    /* A deny of a file keeps its masked view away too. */
    Kind given = allow->kind == KIND_MASK ? KIND_READ : allow->kind;
    if (!kind_includes(given, deny->kind))
        return false;

    if (target_covers(deny->kind, allow->target, deny->target))
        return true;
    return target_covers(deny->kind, deny->target, allow->target);
}
