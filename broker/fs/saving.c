#include "broker/fs/saving.h"

#include "base/path.h"
#include "base/tree.h"

#include <string.h>

static bool is_tracked(Call *call, const Target *target) {
    const char *project = call->broker->setup->project;
    if (target->anonymous || target->in_proc || target->is_dots || (target->missing && target->missing != -ENOENT))
        return false;
    if (project && path_within(target->path, project))
        return true;
    Query query = {.kind = KIND_WRITE, .target = target->path, .now = g_get_real_time(), .adds_nothing = true};
    const Rule *rule = policy_decide(call_policy(call), &query).rule;
    return rule && !rule->unguarded;
}

static const char *name_of(const Target *target) {
    return target->fd >= 0 ? "" : strrchr(target->path, '/') + 1;
}

void saving_before(Call *call, const Target *target, Loss loss) {
    if (is_tracked(call, target))
        recorder_save(call->broker->recorder, target->path, target->fd >= 0 ? target->fd : target->directory,
                      name_of(target), target->missing ? NULL : &target->st, loss);
}

typedef struct {
    Recorder *recorder;
    const Target *from;
    const char *source, *destination; /* each NULL if it is not tracked */
    Loss loss;
} Move;

static TreeStep save_inner(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                           void *data) {
    const Move *move = data;
    g_autofree char *below = g_strconcat(name_of(move->from), relative, NULL);
    g_autofree char *source = move->source ? g_strconcat(move->source, relative, NULL) : NULL;
    struct stat st;
    if (source && fstatat(move->from->directory, below, &st, AT_SYMLINK_NOFOLLOW) == 0)
        recorder_save(move->recorder, source, move->from->directory, below, &st, move->loss);
    return TREE_ENTER;
}

static TreeStep note_arrival(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                             void *data) {
    const Move *move = data;
    g_autofree char *destination = g_strconcat(move->destination, relative, NULL);
    recorder_save(move->recorder, destination, -1, "", NULL, LOSES_NOTHING);
    return TREE_ENTER;
}

void saving_before_move(Call *call, const Target *from, const Target *to) {
    Recorder *recorder = call->broker->recorder;
    Move move = {recorder, from, is_tracked(call, from) ? from->path : NULL, is_tracked(call, to) ? to->path : NULL,
                 LOSES_NOTHING};
    /* A link to a deleted file must not find it alive in the store. */
    if (!move.destination || from->fd >= 0)
        move.loss =
            move.destination && from->st.st_nlink > 0 && access(from->path, F_OK) == 0 ? LOSES_NOTHING : LOSES_CONTENT;
    saving_before(call, from, move.loss);
    if (from->missing || from->fd >= 0 || !S_ISDIR(from->st.st_mode))
        return;
    if (move.source && (!move.destination || !recorder_is_fresh(recorder, move.source)))
        tree_walk(from->directory, name_of(from), true, save_inner, &move);
}

void saving_before_arrival(Call *call, const Target *from, const Target *to) {
    Move move = {.recorder = call->broker->recorder, .destination = to->path};
    if (!from->missing && S_ISDIR(from->st.st_mode) && is_tracked(call, to) &&
        !recorder_is_fresh(move.recorder, to->path))
        tree_walk(from->directory, name_of(from), true, note_arrival, &move);
}

int saving_after(const Call *call, const Target *entry, int result) {
    if (result < 0 && !entry->missing)
        recorder_cancel(call->broker->recorder, &entry->st);
    return result;
}
