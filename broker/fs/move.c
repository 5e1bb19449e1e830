/* link and rename. Both need write access at both ends, since a file takes on the rights of its new name. */
#include "base/tree.h"
#include "broker/fs/contents.h"
#include "broker/fs/entry.h"
#include "broker/fs/git_config.h"
#include "broker/fs/saving.h"
#include "broker/judge/access.h"
#include "broker/judge/scratch.h"
#include "broker/kernel/floor.h"
#include "broker/trap/handlers.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static bool on_one_device(int one, int other) {
    struct stat a, b;
    return fstat(one, &a) < 0 || fstat(other, &b) < 0 || a.st_dev == b.st_dev;
}

/* Of two checks, a denial comes before a question: an answer would not help. The second is made only if it matters. */
static int may_use_both(Call *call, const Target *from, const Target *to) {
    int r = access_tree(call, from);
    if (r < 0 && r != CALL_QUESTION)
        return r;
    int second = access_place(call, to, from->missing ? 0 : from->st.st_mode);
    return second == CALL_QUESTION && r < 0 ? access_tree(call, from) : second ?: r;
}

static long link_at(Call *call, int old_dirfd, guint64 old_path, int new_dirfd, guint64 new_path, int flags) {
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    int how = (flags & AT_SYMLINK_FOLLOW ? RESOLVE_LAST_LINK : 0) | (flags & AT_EMPTY_PATH ? RESOLVE_EMPTY : 0);
    g_auto(Target) from = TARGET_INIT, to = TARGET_INIT;
    SCOPED_READ_LOCK(&call->broker->paths);
    int r =
        resolve_object_at(call, old_dirfd, old_path, how, &from) ?: resolve_entry_at(call, new_dirfd, new_path, &to);
    if (r != 0)
        return r;
    r = entry_may_create(call, &to, from.st.st_mode);
    if (r < 0 && !CALL_IS_REFUSED(r))
        return r;

    r = may_use_both(call, &from, &to);
    if (CALL_IS_REFUSED(r) && !on_one_device(from.fd, to.directory))
        return -EXDEV;
    /* git links the objects of a local clone, and copies them if it cannot. That needs no more than reading. */
    if (r == CALL_QUESTION && strstr(from.path, "/objects/") && g_str_equal(call->need.path, from.path) &&
        !(from.st.st_mode & S_IWUSR))
        return -EXDEV;
    if (CALL_IS_REFUSED(r) && (S_ISDIR(from.st.st_mode) || from.st.st_uid != geteuid()))
        return -EPERM;
    if (r == 0)
        saving_before_move(call, &from, &to);
    return r
               ?: entry_created(
                      call, &to,
                      linkat(call->broker->own_fds, fd_name(from.fd).text, to.directory, to.name, AT_SYMLINK_FOLLOW));
}

long handle_link(Call *call) {
    return link_at(call, AT_FDCWD, call->args[0], AT_FDCWD, call->args[1], 0);
}

long handle_linkat(Call *call) {
    return link_at(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3], (int)call->args[4]);
}

static int may_move(Call *call, const Target *from, const Target *to) {
    int r = may_use_both(call, from, to);
    return r ?: !from->missing && S_ISDIR(from->st.st_mode) ? contents_may_move(call, from, from->path, to->path) : 0;
}

/* Where the floor lets a run create files, it can add one behind the check. So that is made again, out of its reach. */
static int confirm_move(Call *call, const Target *from, const Target *to, unsigned flags) {
    const Floor *floor = call->broker->floor;
    if (!S_ISDIR(from->st.st_mode) || !floor_writes(floor, from->path) || floor_writes(floor, to->path))
        return 0;
    int r = contents_may_move(call, to, from->path, to->path);
    if (r < 0 && renameat2(to->directory, to->name, from->directory, from->name, flags & RENAME_EXCHANGE) < 0)
        tree_remove(to->directory, to->name);
    return r;
}

static int may_rename(Call *call, const Target *from, const Target *to, unsigned flags) {
    if (from->is_dots || to->is_dots)
        return 0;
    int r = may_move(call, from, to);
    if (r == 0 && (flags & RENAME_EXCHANGE))
        r = may_move(call, to, from);
    if (!CALL_IS_REFUSED(r))
        return r;
    if (!on_one_device(from->directory, to->directory))
        return -EXDEV;
    if (from->missing || (to->missing && (to->missing != -ENOENT || (flags & RENAME_EXCHANGE))))
        return from->missing ?: to->missing;
    if (!to->missing && (flags & RENAME_NOREPLACE))
        return -EEXIST;
    return access_unless_doomed(access_unless_doomed(r, from->directory, W_OK), to->directory, W_OK);
}

static TreeStep stop_at_once(const char *relative G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                             unsigned type G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
    return TREE_STOP;
}

static void save_both(Call *call, const Target *from, const Target *to, unsigned flags) {
    bool is_same = !to->missing && from->st.st_dev == to->st.st_dev && from->st.st_ino == to->st.st_ino;
    if (from->missing || from->is_dots || to->is_dots || is_same || (!to->missing && (flags & RENAME_NOREPLACE)) ||
        !on_one_device(from->directory, to->directory))
        return;
    saving_before_move(call, from, to);
    if (flags & RENAME_EXCHANGE) {
        saving_before_move(call, to, from);
        saving_before_arrival(call, to, from);
    } else {
        saving_before(call, to, LOSES_NAME);
    }
    /* A rename onto a folder that holds something fails, and those paths are not free. */
    if ((flags & RENAME_EXCHANGE) || to->missing || tree_walk(to->directory, to->name, true, stop_at_once, NULL))
        saving_before_arrival(call, from, to);
}

static long rename_at(Call *call, int old_dirfd, guint64 old_path, int new_dirfd, guint64 new_path, unsigned flags) {
    if (flags && renameat2(-1, "", -1, "", flags) < 0 && errno == EINVAL)
        return -EINVAL;
    g_auto(Target) from = TARGET_INIT, to = TARGET_INIT;
    SCOPED_WRITE_LOCK(&call->broker->paths);
    int r = resolve_entry_at(call, old_dirfd, old_path, &from) ?: resolve_entry_at(call, new_dirfd, new_path, &to);
    if (r != 0)
        return r;
    r = may_rename(call, &from, &to, flags);
    if (r == CALL_QUESTION && !flags)
        return git_replace_config(call, &from, &to);
    if (r < 0)
        return r;

    /* In /tmp a name was allowed for being absent, and another program may take it at any moment. */
    if (from.missing && scratch_is_top(from.path))
        return from.missing;
    bool must_be_new = to.missing == -ENOENT && scratch_is_top(to.path) && !(flags & RENAME_NOREPLACE);
    if (must_be_new && (flags & RENAME_EXCHANGE))
        return -ENOENT;
    save_both(call, &from, &to, flags);
    r = entry_created(
        call, &to,
        renameat2(from.directory, from.name, to.directory, to.name, flags | (must_be_new ? RENAME_NOREPLACE : 0)));
    r = saving_after(call, &to, r) ?: confirm_move(call, &from, &to, flags);
    if (r == 0 && (flags & RENAME_EXCHANGE))
        r = entry_created(call, &from, 0) ?: confirm_move(call, &to, &from, flags);
    return r == -EEXIST && must_be_new ? CALL_AGAIN : r;
}

long handle_rename(Call *call) {
    return rename_at(call, AT_FDCWD, call->args[0], AT_FDCWD, call->args[1], 0);
}

long handle_renameat(Call *call) {
    return rename_at(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3], 0);
}

long handle_renameat2(Call *call) {
    return rename_at(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3], call->args[4]);
}
