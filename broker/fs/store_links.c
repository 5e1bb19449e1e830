#include "broker/fs/store_links.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/tree.h"
#include "broker/fs/lingering.h"
#include "broker/fs/outside_links.h"
#include "undo/file_content.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

static bool lies_among_dependencies(const Files *files, const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(GStrv) names = g_strsplit(folder, "/", -1);
    for (char **name = names; *name; name++)
        if (guards_is_dependency_dir(files->guards, *name))
            return true;
    return false;
}

static bool lies_in_project(const Files *files, const char *path) {
    const char *project = files->access->sources.subject->project;
    return project && path_within(path, project);
}

static bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* A file that is reached through a descriptor may have lost its name in the project, and kept that in the store. */
static bool has_its_name(const Target *target) {
    struct stat st;
    return lstat(target->path, &st) == 0 && is_same_file(&st, &target->st);
}

/* Only a rule for the project or a granted folder also lets the run replace the file. */
static bool may_be_replaced(const Judged *file) {
    const Rule *rule = file->outcome.rule;
    Reason reason = file->outcome.reason;
    return (reason == REASON_RULE || reason == REASON_CHECKED_CONTENT) && !rule->is_file && !rule->unguarded;
}

bool store_link_is(const Files *files, const Judged *file) {
    const Target *target = file->target;
    if (!S_ISREG(target->st.st_mode) || target->st.st_nlink == 0 || !may_be_replaced(file))
        return false;
    if (lies_among_dependencies(files, target->path))
        return target->st.st_nlink > 1 || !has_its_name(target);

    /* The folder that held it may have left the dependencies since. */
    if (lingering_is_store_file(&target->st) && !has_its_name(target))
        return true;

    if (target->st.st_nlink == 1 || !lies_in_project(files, target->path))
        return false;
    return has_its_name(target) && outside_links_exist(files->access->sources.subject->project, &target->st);
}

static void note_losing_name(const char *path, const struct stat *file) {
    lingering_note_name(path);
    lingering_note_store_file(file);
}

void store_links_before_removal(const Files *files, const Target *entry) {
    if (S_ISREG(target_type(entry)) && entry->st.st_nlink > 1 && lies_among_dependencies(files, entry->path))
        note_losing_name(entry->path, &entry->st);
}

static int copy(int from, int to, const struct stat *like) {
    int r = file_content_copy(from, to);
    if (r < 0)
        return r;

    if (fchmod(to, like->st_mode & ACCESSPERMS) < 0)
        return -errno;
    return negative_errno(futimens(to, (struct timespec[]){like->st_atim, like->st_mtim}));
}

static int replace_with_copy(int folder, const char *name, const char *path) {
    AUTO_FD int from = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat original;
    if (from < 0 || fstat(from, &original) < 0)
        return -errno;
    if (!S_ISREG(original.st_mode) || original.st_nlink < 2)
        return 0;

    note_losing_name(path, &original);

    g_autofree char *temporary = g_strdup_printf(".askfirst-%08x", g_random_int());
    AUTO_FD int to = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (to < 0)
        return -errno;

    int r = copy(from, to, &original);

    /* Another call may have put its copy there meanwhile, and be writing it. */
    struct stat now;
    if (r == 0 && fstatat(folder, name, &now, AT_SYMLINK_NOFOLLOW) == 0 && is_same_file(&now, &original))
        r = negative_errno(renameat(folder, temporary, folder, name));
    unlinkat(folder, temporary, 0);
    return r;
}

static int replace_path_with_copy(const Files *files, const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    AUTO_FD int folder = path_pin(AT_FDCWD, parent, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    if (folder < 0)
        return -errno;

    const char *name = strrchr(path, '/') + 1;
    g_auto(Edit) edit = edit_begin(files->recorder);
    if (lies_in_project(files, path))
        edit_touch(&edit, path, folder, name, LOSES_NAME);
    return replace_with_copy(folder, name, path);
}

Result store_link_replace(const Files *files, const Judged *file) {
    if (!has_its_name(file->target))
        return result_of(-EACCES);

    int r = replace_path_with_copy(files, file->target->path);
    return r < 0 ? result_of(r) : result_again();
}

/* Where the floor lets the run write, no write passes the broker. */
bool store_links_are_safe_at(const Files *files, const char *path) {
    return lies_among_dependencies(files, path) && !floor_writes(files->floor, path);
}

typedef struct {
    const Files *files;
    const char *from;
    const char *to;
    int error;
} Move;

static int copy_if_it_leaves(const Move *move, const char *relative) {
    g_autofree char *from = g_strconcat(move->from, relative, NULL);
    g_autofree char *to = g_strconcat(move->to, relative, NULL);
    if (!lies_among_dependencies(move->files, from) || store_links_are_safe_at(move->files, to))
        return 0;

    struct stat st;
    if (lstat(from, &st) == 0 && st.st_nlink < 2)
        return 0;
    return replace_path_with_copy(move->files, from);
}

static TreeStep visit(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    Move *move = data;
    if (type == DT_REG)
        move->error = copy_if_it_leaves(move, relative);
    return move->error < 0 ? TREE_STOP : TREE_ENTER;
}

/* This spares nearly every move of a folder the walk. */
static bool folder_may_lose_links(const Move *move) {
    g_autofree char *inside_from = g_build_filename(move->from, "file", NULL);
    g_autofree char *inside_to = g_build_filename(move->to, "file", NULL);
    if (floor_writes(move->files->floor, move->to))
        return true;
    return lies_among_dependencies(move->files, inside_from) && !lies_among_dependencies(move->files, inside_to);
}

int store_links_before_move(const Files *files, const Judged *from, const Judged *to) {
    Move move = {.files = files, .from = from->target->path, .to = to->target->path};
    if (floor_writes(files->floor, move.from) || !targets_are_on_one_device(from->target, to->target))
        return 0;

    mode_t type = target_type(from->target);
    if (S_ISREG(type))
        return from->target->st.st_nlink > 1 ? copy_if_it_leaves(&move, "") : 0;
    if (!S_ISDIR(type) || !folder_may_lose_links(&move))
        return 0;

    if (tree_walk(from->directory, target_name(from->target), true, visit, &move))
        return 0;
    return move.error < 0 ? move.error : -EACCES;
}
