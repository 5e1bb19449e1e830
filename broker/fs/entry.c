/* The calls that make or remove one name: mkdir, mknod, symlink, unlink and rmdir. */
#include "broker/fs/entry.h"

#include "broker/call/resolve.h"
#include "broker/fs/masks.h"
#include "broker/fs/saving.h"
#include "policy/rules/git.h"
#include "policy/rules/scratch.h"

static int check_absent(const Target *entry) {
    if (!entry->missing)
        return -EEXIST;
    return entry->missing == -ENOENT ? 0 : entry->missing;
}

int entry_check_free(const Target *entry) {
    int r = check_absent(entry);
    if (r < 0)
        return r;
    return entry->ends_in_slash ? -ENOENT : 0;
}

Result entry_prepare(const Files *files, Call *call, Target *entry, mode_t type, Judged *judged, Edit *edit) {
    int r = entry_check_free(entry);
    if (r < 0)
        return result_of(r);

    FileUse placing = {.action = ACTION_PLACE, .placed_type = type, .is_made = true};
    if (!access_file(files->access, call, placing, entry, judged))
        return refuse_unless_doomed(entry, W_OK);

    saving_before(files, edit, judged, LOSES_NOTHING);
    return result_of(0);
}

void entry_note_made(const Files *files, const Judged *entry) {
    if (scratch_is_top(entry->target->path))
        scratch_names_add(files->scratch_names, entry->directory, target_name(entry->target));
}

Result entry_finish(const Files *files, const Judged *entry, int made) {
    if (made < 0)
        return result_of(-errno);

    entry_note_made(files, entry);
    return result_of(0);
}

static Result make_directory(const Files *files, Call *call, int dirfd, guint64 path, mode_t mode) {
    g_auto(Target) target = TARGET_INIT;
    int r = resolve_entry_at(call, dirfd, path, &target);
    if (r < 0)
        return result_of(r);

    r = check_absent(&target);
    if (r < 0)
        return result_of(r);

    Judged entry;
    if (!access_file(files->access, call, (FileUse){.action = ACTION_MAKE_DIRECTORY}, &target, &entry))
        return refuse_unless_doomed(&target, W_OK);

    r = call_adopt_umask(call);
    if (r < 0)
        return result_of(r);

    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, &entry, LOSES_NOTHING);
    return entry_finish(files, &entry, mkdirat(entry.directory, entry.name, mode));
}

Result handle_mkdir(const Files *files, Call *call) {
    return make_directory(files, call, AT_FDCWD, call->args[0], call->args[1]);
}

Result handle_mkdirat(const Files *files, Call *call) {
    return make_directory(files, call, (int)call->args[0], call->args[1], call->args[2]);
}

/* The kernel objects to a type before it looks at the path, so a call with no path tells whether it does. */
static int check_node_type(mode_t mode) {
    int r = negative_errno(mknodat(-1, "", mode, 0));
    return r == -EINVAL || r == -EPERM ? r : 0;
}

static Result make_node(const Files *files, Call *call, int dirfd, guint64 path, guint16 mode, guint32 device) {
    int r = check_node_type(mode);
    if (r < 0)
        return result_of(r);

    g_auto(Target) target = TARGET_INIT;
    r = resolve_entry_at(call, dirfd, path, &target);
    if (r < 0)
        return result_of(r);

    Judged entry;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = entry_prepare(files, call, &target, mode, &entry, &edit);
    if (!result_succeeded(prepared))
        return prepared;

    r = call_adopt_umask(call);
    if (r < 0)
        return result_of(r);
    return entry_finish(files, &entry, mknodat(entry.directory, entry.name, mode, device));
}

Result handle_mknod(const Files *files, Call *call) {
    return make_node(files, call, AT_FDCWD, call->args[0], call->args[1], call->args[2]);
}

Result handle_mknodat(const Files *files, Call *call) {
    return make_node(files, call, (int)call->args[0], call->args[1], call->args[2], call->args[3]);
}

static Result make_symlink(const Files *files, Call *call, guint64 text_address, int dirfd, guint64 path) {
    char text[PATH_MAX];
    int r = call_read_string(call, text_address, text, sizeof text);
    if (r < 0)
        return result_of(r);
    if (!text[0])
        return result_of(-ENOENT);

    g_auto(Target) target = TARGET_INIT;
    r = resolve_entry_at(call, dirfd, path, &target);
    if (r < 0)
        return result_of(r);

    Judged entry;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = entry_prepare(files, call, &target, S_IFLNK, &entry, &edit);
    if (!result_succeeded(prepared))
        return prepared;
    return entry_finish(files, &entry, symlinkat(text, entry.directory, entry.name));
}

Result handle_symlink(const Files *files, Call *call) {
    return make_symlink(files, call, call->args[0], AT_FDCWD, call->args[1]);
}

Result handle_symlinkat(const Files *files, Call *call) {
    return make_symlink(files, call, call->args[0], (int)call->args[1], call->args[2]);
}

static Result refuse_removal(const Target *entry, bool as_directory) {
    bool is_directory = S_ISDIR(entry->st.st_mode);
    if (as_directory && !is_directory)
        return result_of(-ENOTDIR);
    if (!as_directory && is_directory)
        return result_of(-EISDIR);
    return refuse_unless_doomed(entry, W_OK);
}

/* Programs remove a file before they write it anew, and the new one may be refused. */
static void keep_if_guarded(const Files *files, const Call *call, const Judged *entry) {
    if (S_ISDIR(target_type(entry->target)))
        return;

    bool is_config = git_is_config(entry->target->path, files->access->sources.subject->git_dir);
    if (!is_config && !access_takes_drafts(files->access, call, entry->target))
        return;

    g_auto(Version) version = version_of_entry(entry->directory, entry->name);
    known_keep_removed(files->access->sources.known, entry->target->path, &version);
}

static Result remove_entry(const Files *files, Call *call, int dirfd, guint64 path, int flags) {
    if (flags & ~AT_REMOVEDIR)
        return result_of(-EINVAL);

    g_auto(Target) target = TARGET_INIT;
    int r = resolve_entry_at(call, dirfd, path, &target);
    if (r < 0)
        return result_of(r);
    if (target.missing && !flags && drafts_remove(files->access->sources.drafts, target.path))
        return result_of(0);
    if (target.missing && !target.is_dots)
        return result_of(target.missing);

    /* Only an empty directory can go, so no rule about what lies below it matters. */
    bool as_directory = flags & AT_REMOVEDIR;
    Action action = as_directory && S_ISDIR(target_type(&target)) ? ACTION_REMOVE_DIRECTORY : ACTION_REMOVE;
    Judged entry;
    if (!access_file(files->access, call, (FileUse){.action = action}, &target, &entry))
        return refuse_removal(&target, as_directory);

    keep_if_guarded(files, call, &entry);
    masks_before_change(files->masks, call, &entry);

    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, &entry, LOSES_NAME);
    return result_of_libc(unlinkat(entry.directory, entry.name, flags));
}

Result handle_unlink(const Files *files, Call *call) {
    return remove_entry(files, call, AT_FDCWD, call->args[0], 0);
}

Result handle_unlinkat(const Files *files, Call *call) {
    return remove_entry(files, call, (int)call->args[0], call->args[1], (int)call->args[2]);
}

Result handle_rmdir(const Files *files, Call *call) {
    return remove_entry(files, call, AT_FDCWD, call->args[0], AT_REMOVEDIR);
}
