/* The ioctls that are trapped: those of file systems, which can change a file through a read-only descriptor, and one
 * that opens a terminal. */
#include "broker/fs/change.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

bool ioctl_is_harmless(unsigned command) {
    switch (command) {
    case FS_IOC_GETFLAGS:
    case FS_IOC_GETVERSION:
    case FS_IOC_FSGETXATTR:
    case FS_IOC_FIEMAP:
    case FS_IOC_GETFSLABEL:
    case FICLONE:
    case FICLONERANGE:
        return true;
    default:
        return false;
    }
}

/* Whoever holds a pseudo-terminal's master holds its other end, so there is nothing to judge. */
static Result open_terminal_peer(Call *call) {
    int fd = (int)call->args[0];
    int flags = (int)call->args[2];
    if (fd < 0)
        return result_of(-EBADF);

    AUTO_FD int master = call_take_fd(call, fd);
    if (master < 0)
        return result_of(master);
    if (fcntl(master, F_GETFL) & O_PATH)
        return result_of(-EBADF);

    struct stat st;
    if (fstat(master, &st) < 0)
        return result_of(-errno);
    if (!S_ISCHR(st.st_mode) || st.st_rdev != DEV_PTMX)
        return result_of(-ENOTTY);

    int peer = negative_errno(ioctl(master, TIOCGPTPEER, flags | O_NOCTTY | O_CLOEXEC));
    return call_return_fd(call, peer, flags);
}

static Result set_attribute(const Files *files, Call *call, unsigned command, size_t size) {
    g_auto(Target) target = TARGET_INIT;
    int r = change_resolve(call, file_by_fd(call->args[0]), &target);
    if (r < 0)
        return result_of(r);
    if (!S_ISREG(target.st.st_mode) && !S_ISDIR(target.st.st_mode))
        return result_of(-ENOTTY);

    /* This is the largest of the values that these commands take. */
    struct fsxattr value = {0};
    r = call_read(call, call->args[2], &value, size);
    if (r < 0)
        return result_of(r);

    Judged file;
    Result allowed = change_judge(files, call, &target, &file);
    if (!result_succeeded(allowed))
        return allowed;
    return result_of_libc(ioctl(file.fd, command, &value));
}

Result handle_ioctl(const Files *files, Call *call) {
    unsigned command = call->args[1];
    if (ioctl_is_harmless(command))
        return result_continue();

    switch (command) {
    case TIOCGPTPEER:
        return open_terminal_peer(call);
    case FS_IOC_SETFLAGS:
    case FS_IOC_SETVERSION:
        return set_attribute(files, call, command, sizeof(int));
    case FS_IOC_FSSETXATTR:
        return set_attribute(files, call, command, sizeof(struct fsxattr));
    default:
        return result_of(-ENOTTY);
    }
}
