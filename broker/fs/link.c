/* link and linkat. They need write access at both ends, since a file takes on the rights of its new name. */
#include "broker/call/resolve.h"
#include "broker/fs/entry.h"
#include "broker/fs/outside_links.h"
#include "broker/fs/saving.h"
#include "broker/fs/secret_write.h"
#include "broker/fs/store_links.h"

/* Nobody is asked about a link that would fail anyway. */
static Result refuse_link(const Target *from, const Target *to) {
    int r = target_check_permissions(to, W_OK);
    if (r < 0)
        return result_of(r);

    if (!targets_are_on_one_device(from, to))
        return result_of(-EXDEV);
    if (S_ISDIR(from->st.st_mode) || from->st.st_uid != geteuid())
        return result_of(-EPERM);
    return result_refused();
}

static int lookup_flags_of(int at_flags) {
    int flags = 0;
    if (at_flags & AT_SYMLINK_FOLLOW)
        flags |= LOOKUP_FOLLOW;
    if (at_flags & AT_EMPTY_PATH)
        flags |= LOOKUP_EMPTY;
    return flags;
}

static int make_link(const Files *files, const Call *call, const Judged *from, const Judged *to) {
    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before_move(files, &edit, from, to);
    saving_before(files, &edit, to, LOSES_NOTHING);

    return negative_errno(
        linkat(call->listener->own_fds, fd_name(from->fd).text, to->directory, to->name, AT_SYMLINK_FOLLOW));
}

static Result link_targets(const Files *files, Call *call, Target *old_file, Target *new_entry) {
    int r = entry_check_free(new_entry);
    if (r < 0)
        return result_of(r);

    /* Both ends are judged, so that nobody is asked about one when the other is denied. */
    Judged from;
    Judged to;
    FileUse placing = {.action = ACTION_PLACE, .placed_type = old_file->st.st_mode};
    bool may_link = access_file(files->access, call, (FileUse){.action = ACTION_LINK}, old_file, &from);
    bool may_place = access_file(files->access, call, placing, new_entry, &to);
    if (!may_link || !may_place)
        return refuse_link(old_file, new_entry);

    bool is_store_link = store_link_is(files, &from);
    if (is_store_link && !store_links_are_safe_at(files, new_entry->path))
        return store_link_replace(files, &from);

    g_auto(Version) real = {0};
    r = secret_write_check_arrival(files, &from, &to, &real);
    if (r < 0)
        return result_of(r);

    /* One file cannot have stand-ins under one name and real values under the other. On this errno, programs copy. */
    if (real.content)
        return result_of(-EXDEV);

    if (!is_store_link)
        outside_links_note_own(&old_file->st);

    r = make_link(files, call, &from, &to);
    if (r < 0)
        return result_of(r);

    saving_after_move(files, &from, &to);
    entry_note_made(files, &to);
    return result_of(0);
}

static Result link_at(const Files *files, Call *call, int old_dirfd, guint64 old_path, int new_dirfd, guint64 new_path,
                      int at_flags) {
    if (at_flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return result_of(-EINVAL);

    g_auto(Target) old_file = TARGET_INIT;
    int r = resolve_object_at(call, old_dirfd, old_path, lookup_flags_of(at_flags), &old_file);
    if (r < 0)
        return result_of(r);

    g_auto(Target) new_entry = TARGET_INIT;
    r = resolve_entry_at(call, new_dirfd, new_path, &new_entry);
    if (r < 0)
        return result_of(r);

    return link_targets(files, call, &old_file, &new_entry);
}

Result handle_link(const Files *files, Call *call) {
    return link_at(files, call, AT_FDCWD, call->args[0], AT_FDCWD, call->args[1], 0);
}

Result handle_linkat(const Files *files, Call *call) {
    const guint64 *args = call->args;
    return link_at(files, call, (int)args[0], args[1], (int)args[2], args[3], (int)args[4]);
}
