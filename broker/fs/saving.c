#include "broker/fs/saving.h"

#include "base/tree.h"
#include "broker/fs/lingering.h"
#include "broker/fs/outside_links.h"
#include "broker/fs/store_links.h"

static bool is_saved(const Files *files, const Judged *judged) {
    return judged_is_users_data(files->access, judged);
}

void saving_before(const Files *files, Edit *edit, const Judged *judged, Loss loss) {
    if (!is_saved(files, judged))
        return;

    const Target *target = judged->target;
    if (target_is_entry(target))
        edit_touch(edit, target->path, judged->directory, target_name(target), loss);
    else
        edit_touch(edit, target->path, judged->fd, "", loss);

    if (loss != LOSES_NAME)
        return;

    store_links_before_removal(files, target);
    if (edit_has_linked(edit))
        lingering_note_name(target->path);
}

/* A walk through a directory that leaves or enters the places that undo covers. */
typedef struct {
    Edit *edit;
    const Judged *top;
} Crossing;

/* A name that the run itself takes out of the project is no link from elsewhere. */
static void note_leaving(const Judged *top, const char *name) {
    struct stat st;
    if (fstatat(top->directory, name, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(st.st_mode) && st.st_nlink > 1)
        outside_links_note_own(&st);
}

static TreeStep save_inner(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                           void *data) {
    const Crossing *crossing = data;
    const Judged *top = crossing->top;
    g_autofree char *path = g_strconcat(top->target->path, relative, NULL);
    g_autofree char *below_directory = g_strconcat(target_name(top->target), relative, NULL);

    note_leaving(top, below_directory);
    edit_touch(crossing->edit, path, top->directory, below_directory, LOSES_CONTENT);
    return TREE_ENTER;
}

static bool is_directory_entry(const Judged *judged) {
    return target_is_entry(judged->target) && S_ISDIR(target_type(judged->target));
}

/* A move within those places loses nothing, and a directory takes its files along without a record for each. */
void saving_before_move(const Files *files, Edit *edit, const Judged *from, const Judged *to) {
    if (is_saved(files, to)) {
        saving_before(files, edit, from, LOSES_NOTHING);
        return;
    }

    if (target_is_entry(from->target))
        note_leaving(from, target_name(from->target));

    saving_before(files, edit, from, LOSES_CONTENT);
    if (is_saved(files, from) && is_directory_entry(from))
        tree_walk(from->directory, target_name(from->target), true, save_inner, &(Crossing){edit, from});
}

static void note_arrival(const Crossing *crossing, const char *relative) {
    const Judged *top = crossing->top;
    g_autofree char *path = g_strconcat(top->target->path, relative, NULL);
    g_autofree char *below_directory = g_strconcat(target_name(top->target), relative, NULL);

    edit_add_arrival(crossing->edit, path, top->directory, below_directory);
    edit_end(crossing->edit);
}

static TreeStep note_inner(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                           void *data) {
    note_arrival(data, relative);
    return TREE_ENTER;
}

void saving_after_move(const Files *files, const Judged *from, const Judged *to) {
    bool had_no_name = from->target->st.st_nlink == 0;
    if (!is_saved(files, to) || (is_saved(files, from) && !had_no_name))
        return;

    g_auto(Edit) edit = edit_begin(files->recorder);
    Crossing crossing = {&edit, to};
    if (is_directory_entry(from))
        tree_walk(to->directory, target_name(to->target), true, note_inner, &crossing);
    else
        note_arrival(&crossing, "");
}
