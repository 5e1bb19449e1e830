#include "protocol/opposition.h"

bool opposition_exists(const Grant *deny, const Grant *allow) {
    /* A deny of a file keeps its masked view away too. */
    Kind given = allow->kind == KIND_MASK ? KIND_READ : allow->kind;
    if (!kind_includes(given, deny->kind))
        return false;

    if (target_covers(deny->kind, allow->target, deny->target))
        return true;
    return target_covers(deny->kind, deny->target, allow->target);
}
