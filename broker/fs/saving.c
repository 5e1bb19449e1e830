#include "broker/fs/saving.h"

#include "base/tree.h"

static bool is_saved(const Files *files, const Judged *judged) {
    return judged_is_users_data(files->access, judged);
}

void saving_before(const Files *files, const Judged *judged, Loss loss) {
    if (!is_saved(files, judged))
        return;

    const Target *target = judged->target;
    const struct stat *st = target->missing ? NULL : &target->st;
    if (target_is_entry(target))
        recorder_save(files->recorder, target->path, judged->directory, target_name(target), st, loss);
    else
        recorder_save(files->recorder, target->path, judged->fd, "", st, loss);
}

typedef struct {
    Recorder *recorder;
    const Judged *from;
    const Judged *to;
    Loss loss;
} Move;

static TreeStep save_inner(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                           void *data) {
    const Move *move = data;
    const Judged *from = move->from;
    g_autofree char *below_directory = g_strconcat(target_name(from->target), relative, NULL);
    struct stat st;
    if (fstatat(from->directory, below_directory, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return TREE_ENTER;

    g_autofree char *path = g_strconcat(from->target->path, relative, NULL);
    recorder_save(move->recorder, path, from->directory, below_directory, &st, move->loss);
    return TREE_ENTER;
}

static TreeStep note_arrival(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                             void *data) {
    const Move *move = data;
    g_autofree char *path = g_strconcat(move->to->target->path, relative, NULL);
    recorder_save(move->recorder, path, -1, "", NULL, LOSES_NOTHING);
    return TREE_ENTER;
}

static Loss loss_of_move(const Files *files, const Judged *from, const Judged *to) {
    /* What is changed at the new place would not be seen. */
    if (!is_saved(files, to))
        return LOSES_CONTENT;
    if (target_is_entry(from->target))
        return LOSES_NOTHING;

    /* A file that was deleted lives on in undo's store, and a new link must not lead to that copy. */
    bool has_name = from->target->st.st_nlink > 0 && access(from->target->path, F_OK) == 0;
    return has_name ? LOSES_NOTHING : LOSES_CONTENT;
}

static bool is_directory_entry(const Judged *judged) {
    return target_is_entry(judged->target) && S_ISDIR(target_type(judged->target));
}

void saving_before_move(const Files *files, const Judged *from, const Judged *to) {
    Move move = {files->recorder, from, to, loss_of_move(files, from, to)};
    saving_before(files, from, move.loss);
    if (!is_directory_entry(from) || !is_saved(files, from))
        return;

    /* A directory that the run made holds nothing to save, unless something older was moved in and now leaves. */
    if (move.loss == LOSES_NOTHING && recorder_is_fresh(files->recorder, from->target->path))
        return;
    tree_walk(from->directory, target_name(from->target), true, save_inner, &move);
}

void saving_before_arrival(const Files *files, const Judged *from, const Judged *to) {
    if (!is_directory_entry(from) || !is_saved(files, to))
        return;
    if (recorder_is_fresh(files->recorder, to->target->path))
        return;

    Move move = {files->recorder, from, to, LOSES_NOTHING};
    tree_walk(from->directory, target_name(from->target), true, note_arrival, &move);
}

void saving_cancel(const Files *files, const Judged *entry) {
    if (!entry->target->missing)
        recorder_cancel(files->recorder, &entry->target->st);
}
