#include "broker/judge/deeds.h"

static Deed deed_of_write(const FileUse *use, const Target *target) {
    if (target->missing)
        return use->is_open || use->draft ? DEED_CREATE : DEED_UNSTATED;
    if (!use->is_open)
        return DEED_UNSTATED;

    if (use->open_flags & O_TRUNC)
        return DEED_OVERWRITE;
    if (use->open_flags & O_APPEND)
        return DEED_APPEND;
    return DEED_UNSTATED;
}

static Deed deed_of_placing(const FileUse *use, const Target *target) {
    if (!target->missing)
        return DEED_OVERWRITE;
    return S_ISDIR(use->placed_type) ? DEED_MAKE_FOLDER : DEED_CREATE;
}

static Deed deed_of_use(const FileUse *use, const Target *target) {
    switch (use->action) {
    case ACTION_WRITE:
        return deed_of_write(use, target);
    case ACTION_PLACE:
        return deed_of_placing(use, target);
    case ACTION_MAKE_DIRECTORY:
        return DEED_MAKE_FOLDER;
    case ACTION_SET_ATTRIBUTES:
        return use->new_mode ? DEED_CHMOD : DEED_UNSTATED;
    case ACTION_LINK:
        return DEED_LINK;
    case ACTION_MOVE:
        return DEED_RENAME;
    case ACTION_REMOVE:
    case ACTION_REMOVE_DIRECTORY:
        return DEED_DELETE;
    default:
        return DEED_UNSTATED;
    }
}

static bool is_about(const Refusal *refusal, const Target *target) {
    if (g_str_equal(refusal->target, target->path))
        return true;
    return g_strcmp0(refusal->target, target->spelled) == 0;
}

void deeds_note(Refusal *refusal, const FileUse *use, const Target *target) {
    if (refusal->outcome.kind == KIND_DEVICE && !refusal->node)
        refusal->node = g_strdup(target->path);

    if (refusal->deed == DEED_UNSTATED && is_about(refusal, target))
        refusal->deed = deed_of_use(use, target);

    if (refusal->deed == DEED_RENAME && use->renamed_from && !refusal->destination)
        refusal->destination = g_strdup(target->path);
}
