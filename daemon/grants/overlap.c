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
