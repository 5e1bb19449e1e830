#include "undo/change_kind.h"

static const Change *parent_of(const Changes *changes, const Change *change) {
    g_autofree char *parent = g_path_get_dirname(change->path);
    return g_hash_table_lookup(changes->by_path, parent);
}

/* Whether the path is new only because the directory that holds it was renamed. */
static bool moved_with_parent(const Changes *changes, const Change *change) {
    const Change *origin = change->moved_from;
    const Change *parent = parent_of(changes, change);
    if (!parent || !parent->moved_from)
        return false;
    if (parent->moved_from != parent_of(changes, origin))
        return false;

    return g_str_equal(name_in_parent(origin->path), name_in_parent(change->path));
}

static ChangeKind kind_of_arrival(const Changes *changes, const Change *change) {
    if (!moved_with_parent(changes, change))
        return CHANGE_RENAMED;

    return state_equal(&change->moved_from->before, &change->after) ? CHANGE_NONE : CHANGE_CHANGED;
}

ChangeKind change_kind(const Changes *changes, const Change *change) {
    if (change->moved_from)
        return kind_of_arrival(changes, change);
    if (!change->differs)
        return CHANGE_NONE;
    if (!state_exists(&change->after))
        return change->moved_to ? CHANGE_NONE : CHANGE_DELETED;

    return state_exists(&change->before) ? CHANGE_CHANGED : CHANGE_CREATED;
}

const char *change_kind_name(ChangeKind kind) {
    static const char *const names[] = {
        [CHANGE_CREATED] = "created",
        [CHANGE_CHANGED] = "changed",
        [CHANGE_RENAMED] = "renamed",
        [CHANGE_DELETED] = "deleted",
    };
    return names[kind];
}
