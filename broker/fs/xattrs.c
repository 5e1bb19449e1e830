/* The calls that set or remove an extended attribute. */
#include "broker/fs/change.h"

#include "base/disk.h"

#include <linux/limits.h>
#include <sys/xattr.h>

static int read_name(const Call *call, char name[static XATTR_NAME_MAX + 1]) {
    int r = call_read_string(call, call->args[1], name, XATTR_NAME_MAX + 1);
    if (r == -ENAMETOOLONG)
        return -ERANGE;
    if (r < 0)
        return r;
    return name[0] ? 0 : -ERANGE;
}

/*
 * Whether a bad file or another bad argument is reported first depends on the kernel and on the call. `probe` is what
 * this same call gave the broker for a bad file and a bad name together.
 */
static Result fail_in_kernels_order(Call *call, FileArgument argument, int error, int probe) {
    bool looks_up_first = probe == -ENOENT || probe == -EBADF;
    if (!looks_up_first)
        return result_of(error);

    g_auto(Target) target = TARGET_INIT;
    int r = change_resolve(call, argument, &target);
    return result_of(r < 0 ? r : error);
}

static int check_set_arguments(const Call *call, char name[static XATTR_NAME_MAX + 1], size_t size, int flags) {
    if (flags & ~(XATTR_CREATE | XATTR_REPLACE))
        return -EINVAL;

    int r = read_name(call, name);
    if (r < 0)
        return r;
    return size > XATTR_SIZE_MAX ? -E2BIG : 0;
}

static Result set_xattr(const Files *files, Call *call, FileArgument argument) {
    char name[XATTR_NAME_MAX + 1];
    size_t size = call->args[3];
    int flags = (int)call->args[4];
    int r = check_set_arguments(call, name, size, flags);
    if (r < 0) {
        int probe = argument.is_by_fd ? fsetxattr(-1, "", NULL, 0, 0) : setxattr("", "", NULL, 0, 0);
        return fail_in_kernels_order(call, argument, r, negative_errno(probe));
    }

    g_autofree char *value = g_malloc(size);
    r = call_read(call, call->args[2], value, size);
    if (r < 0)
        return result_of(r);

    g_auto(Target) target = TARGET_INIT;
    Judged file;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = change_prepare(files, call, argument, &target, &file, &edit);
    if (!result_succeeded(prepared))
        return prepared;
    return result_of_libc(setxattr(path_of_fd(file.fd).text, name, value, size, flags));
}

Result handle_setxattr(const Files *files, Call *call) {
    return set_xattr(files, call, file_by_path(call->args[0]));
}

Result handle_lsetxattr(const Files *files, Call *call) {
    return set_xattr(files, call, file_or_symlink(call->args[0]));
}

Result handle_fsetxattr(const Files *files, Call *call) {
    return set_xattr(files, call, file_by_fd(call->args[0]));
}

static Result remove_xattr(const Files *files, Call *call, FileArgument argument) {
    char name[XATTR_NAME_MAX + 1];
    int r = read_name(call, name);
    if (r < 0) {
        int probe = argument.is_by_fd ? fremovexattr(-1, "") : removexattr("", "");
        return fail_in_kernels_order(call, argument, r, negative_errno(probe));
    }

    g_auto(Target) target = TARGET_INIT;
    Judged file;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = change_prepare(files, call, argument, &target, &file, &edit);
    if (!result_succeeded(prepared))
        return prepared;
    return result_of_libc(removexattr(path_of_fd(file.fd).text, name));
}

Result handle_removexattr(const Files *files, Call *call) {
    return remove_xattr(files, call, file_by_path(call->args[0]));
}

Result handle_lremovexattr(const Files *files, Call *call) {
    return remove_xattr(files, call, file_or_symlink(call->args[0]));
}

Result handle_fremovexattr(const Files *files, Call *call) {
    return remove_xattr(files, call, file_by_fd(call->args[0]));
}
