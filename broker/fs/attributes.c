/* The calls that change a file's size, mode or owner. */
#include "base/disk.h"
#include "broker/fs/change.h"
#include "broker/fs/masks.h"
#include "broker/fs/saving.h"
#include "broker/fs/store_links.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* The kernel would hold the broker to its own limit, and not to the caller's. */
static bool exceeds_size_limit(const Call *call, const Target *file, off_t length) {
    if (length <= file->st.st_size)
        return false;

    struct rlimit limit;
    return prlimit(call->tid, RLIMIT_FSIZE, NULL, &limit) == 0 && (rlim_t)length > limit.rlim_cur;
}

static Result refuse_size(const Call *call, const Target *file) {
    int r = target_check_permissions(file, W_OK);
    if (r < 0)
        return result_of(r);

    if (call_is_live(call))
        syscall(SYS_tkill, call->tid, SIGXFSZ);
    return result_of(-EFBIG);
}

Result handle_truncate(const Files *files, Call *call) {
    off_t length = (off_t)call->args[1];
    if (length < 0)
        return result_of(-EINVAL);

    g_auto(Target) target = TARGET_INIT;
    int r = change_resolve(call, file_by_path(call->args[0]), &target);
    if (r < 0)
        return result_of(r);
    if (S_ISDIR(target.st.st_mode))
        return result_of(-EISDIR);
    if (!S_ISREG(target.st.st_mode))
        return result_of(-EINVAL);

    Judged file;
    if (!access_file(files->access, call, (FileUse){.action = ACTION_WRITE}, &target, &file))
        return refuse_unless_doomed(&target, W_OK);
    if (exceeds_size_limit(call, &target, length))
        return refuse_size(call, &target);
    if (store_link_is(files, &file) && target_check_permissions(&target, W_OK) == 0)
        return store_link_replace(files, &file);

    masks_before_change(files->masks, call, &file);
    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, &file, LOSES_CONTENT);
    return result_of_libc(truncate(path_of_fd(file.fd).text, length));
}

static Result change_mode(const Files *files, Call *call, FileArgument argument, mode_t mode) {
    g_auto(Target) target = TARGET_INIT;
    Judged file;
    argument.new_mode = &mode;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = change_prepare(files, call, argument, &target, &file, &edit);
    if (!result_succeeded(prepared))
        return prepared;

    if (S_ISLNK(target.st.st_mode))
        return result_of(-EOPNOTSUPP);
    if ((target.st.st_mode & ALLPERMS) != (mode & ALLPERMS) && store_link_is(files, &file))
        return store_link_replace(files, &file);
    return result_of_libc(chmod(path_of_fd(file.fd).text, mode));
}

Result handle_chmod(const Files *files, Call *call) {
    return change_mode(files, call, file_by_path(call->args[0]), call->args[1]);
}

Result handle_fchmod(const Files *files, Call *call) {
    return change_mode(files, call, file_by_fd(call->args[0]), call->args[1]);
}

Result handle_fchmodat(const Files *files, Call *call) {
    return change_mode(files, call, file_at(call->args[0], call->args[1], 0), call->args[2]);
}

Result handle_fchmodat2(const Files *files, Call *call) {
    return change_mode(files, call, file_at(call->args[0], call->args[1], call->args[3]), call->args[2]);
}

static Result change_owner(const Files *files, Call *call, FileArgument argument, uid_t user, gid_t group) {
    g_auto(Target) target = TARGET_INIT;
    Judged file;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = change_prepare(files, call, argument, &target, &file, &edit);
    if (!result_succeeded(prepared))
        return prepared;

    return result_of_libc(chown(path_of_fd(file.fd).text, user, group));
}

Result handle_chown(const Files *files, Call *call) {
    return change_owner(files, call, file_by_path(call->args[0]), call->args[1], call->args[2]);
}

Result handle_lchown(const Files *files, Call *call) {
    return change_owner(files, call, file_or_symlink(call->args[0]), call->args[1], call->args[2]);
}

Result handle_fchown(const Files *files, Call *call) {
    return change_owner(files, call, file_by_fd(call->args[0]), call->args[1], call->args[2]);
}

Result handle_fchownat(const Files *files, Call *call) {
    const guint64 *args = call->args;
    return change_owner(files, call, file_at(args[0], args[1], args[4]), args[2], args[3]);
}
