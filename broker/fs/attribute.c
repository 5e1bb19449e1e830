/* The calls that change a file without opening it for writing. Landlock covers none of them but truncate. */
#include "base/path.h"
#include "broker/fs/git_config.h"
#include "broker/fs/saving.h"
#include "broker/judge/access.h"
#include "broker/judge/terminals.h"
#include "broker/trap/handlers.h"
#include "policy/rules/git.h"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

/* How a call names its file: by a path, or with `by_fd` by an open descriptor alone. */
typedef struct {
    int dirfd;
    guint64 path;
    int at_flags;
    bool by_fd;
} Place;

#define BY_PATH(address) ((Place){AT_FDCWD, address, 0, false})
#define BY_LINK(address) ((Place){AT_FDCWD, address, AT_SYMLINK_NOFOLLOW, false})
#define BY_FD(fd) ((Place){(int)(fd), 0, 0, true})
#define AT(dirfd, address, flags) ((Place){(int)(dirfd), address, (int)(flags), false})

static int locate(Call *call, Place place, Target *target) {
    if (place.by_fd)
        return resolve_fd(call, place.dirfd, target) ?: fcntl(target->fd, F_GETFL) & O_PATH ? -EBADF : 0;
    int how = resolve_flags(place.at_flags);
    return how < 0 ? how : resolve_object_at(call, place.dirfd, place.path, how, target);
}

static int may_change(Call *call, const Target *target) {
    bool is_own = target->st.st_uid == geteuid();
    /* On another user's device, the kernel allows no more than `touch /dev/null`. */
    if (S_ISCHR(target->st.st_mode) && (!is_own || terminals_owns(call->broker->terminals, &target->st)))
        return 0;
    if (terminals_is_terminal(&target->st))
        return access_deny(call, KIND_WRITE, target->path, "protected");
    /* git init changes the mode of its configuration, to see whether that works. */
    int r = git_is_config(target->path, call->broker->setup->git_dir) ? access_harmless(call, target)
                                                                      : access_file(call, KIND_WRITE, target);
    return is_own || access_unless_doomed(r, target->fd, W_OK) == r ? r : -EPERM;
}

static int prepare(Call *call, Place place, Target *target) {
    int r = locate(call, place, target) ?: may_change(call, target);
    if (r == 0)
        saving_before(call, target, LOSES_NOTHING);
    return r;
}

long handle_truncate(Call *call) {
    g_auto(Target) target = TARGET_INIT;
    off_t length = (off_t)call->args[1];
    int r = length < 0 ? -EINVAL : locate(call, BY_PATH(call->args[0]), &target);
    if (r < 0 || !S_ISREG(target.st.st_mode))
        return r ?: S_ISDIR(target.st.st_mode) ? -EISDIR : -EINVAL;
    r = access_unless_doomed(access_file(call, KIND_WRITE, &target), target.fd, W_OK);
    struct rlimit limit;
    if (r == 0 && length > target.st.st_size && prlimit(call->tid, RLIMIT_FSIZE, NULL, &limit) == 0 &&
        (rlim_t)length > limit.rlim_cur)
        return -EFBIG;
    if (r == 0)
        saving_before(call, &target, LOSES_CONTENT);
    return r ?: negative_errno(truncate(path_of_fd(target.fd).text, length));
}

static long change_mode(Call *call, Place place, mode_t mode) {
    g_auto(Target) target = TARGET_INIT;
    return prepare(call, place, &target)
               ?: S_ISLNK(target.st.st_mode) ? -EOPNOTSUPP
                                             : negative_errno(chmod(path_of_fd(target.fd).text, mode));
}

long handle_chmod(Call *call) {
    return change_mode(call, BY_PATH(call->args[0]), call->args[1]);
}

long handle_fchmod(Call *call) {
    return change_mode(call, BY_FD(call->args[0]), call->args[1]);
}

long handle_fchmodat(Call *call) {
    return change_mode(call, AT(call->args[0], call->args[1], 0), call->args[2]);
}

long handle_fchmodat2(Call *call) {
    return change_mode(call, AT(call->args[0], call->args[1], call->args[3]), call->args[2]);
}

static long change_owner(Call *call, Place place, uid_t user, gid_t group) {
    g_auto(Target) target = TARGET_INIT;
    return prepare(call, place, &target) ?: negative_errno(chown(path_of_fd(target.fd).text, user, group));
}

long handle_chown(Call *call) {
    return change_owner(call, BY_PATH(call->args[0]), call->args[1], call->args[2]);
}

long handle_lchown(Call *call) {
    return change_owner(call, BY_LINK(call->args[0]), call->args[1], call->args[2]);
}

long handle_fchown(Call *call) {
    return change_owner(call, BY_FD(call->args[0]), call->args[1], call->args[2]);
}

long handle_fchownat(Call *call) {
    return change_owner(call, AT(call->args[0], call->args[1], call->args[4]), call->args[2], call->args[3]);
}

static long change_times(Call *call, Place place, const struct timespec *times) {
    if (!place.path && place.dirfd != AT_FDCWD) {
        if (place.at_flags)
            return -EINVAL;
        place.by_fd = true;
    }
    g_auto(Target) target = TARGET_INIT;
    return prepare(call, place, &target)
               ?: negative_errno(place.by_fd ? futimens(target.fd, times)
                                             : utimensat(AT_FDCWD, path_of_fd(target.fd).text, times, 0));
}

long handle_utime(Call *call) {
    struct utimbuf given = {0};
    int r = call->args[1] ? call_read(call, call->args[1], &given, sizeof given) : 0;
    struct timespec times[] = {{given.actime, 0}, {given.modtime, 0}};
    return r ?: change_times(call, BY_PATH(call->args[0]), call->args[1] ? times : NULL);
}

static long change_times_coarsely(Call *call, Place place, guint64 address) {
    struct timeval given[2] = {0};
    struct timespec times[2];
    int r = address ? call_read(call, address, given, sizeof given) : 0;
    for (int i = 0; r == 0 && i < 2; i++) {
        if (given[i].tv_usec < 0 || given[i].tv_usec >= G_USEC_PER_SEC)
            return -EINVAL;
        TIMEVAL_TO_TIMESPEC(&given[i], &times[i]);
    }
    return r ?: change_times(call, place, address ? times : NULL);
}

long handle_utimes(Call *call) {
    return change_times_coarsely(call, BY_PATH(call->args[0]), call->args[1]);
}

long handle_futimesat(Call *call) {
    return change_times_coarsely(call, AT(call->args[0], call->args[1], 0), call->args[2]);
}

long handle_utimensat(Call *call) {
    struct timespec times[2] = {0};
    int r = call->args[2] ? call_read(call, call->args[2], times, sizeof times) : 0;
    if (r < 0 || (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT))
        return r;
    return change_times(call, AT(call->args[0], call->args[1], call->args[3]), call->args[2] ? times : NULL);
}

static int read_xattr_name(const Call *call, char *name) {
    int r = call_read_string(call, call->args[1], name, XATTR_NAME_MAX + 1);
    return r == -ENAMETOOLONG || (r == 0 && !name[0]) ? -ERANGE : r;
}

/*
 * Whether a bad file or another bad argument is reported first depends on the kernel and on the call. `probe` is the
 * result of this same call with both.
 */
static int refuse_xattr(Call *call, Place place, int error, int probe) {
    g_auto(Target) target = TARGET_INIT;
    bool looks_up_first = probe < 0 && (errno == ENOENT || errno == EBADF);
    return looks_up_first ? locate(call, place, &target) ?: error : error;
}

static long set_xattr(Call *call, Place place) {
    char name[XATTR_NAME_MAX + 1];
    size_t size = call->args[3];
    int flags = (int)call->args[4];
    int r = flags & ~(XATTR_CREATE | XATTR_REPLACE) ? -EINVAL : read_xattr_name(call, name);
    if (r < 0 || size > XATTR_SIZE_MAX)
        return refuse_xattr(call, place, r ?: -E2BIG,
                            place.by_fd ? fsetxattr(-1, "", NULL, 0, 0) : setxattr("", "", NULL, 0, 0));

    g_auto(Target) target = TARGET_INIT;
    g_autofree char *value = g_malloc(size);
    r = call_read(call, call->args[2], value, size) ?: prepare(call, place, &target);
    return r ?: negative_errno(setxattr(path_of_fd(target.fd).text, name, value, size, flags));
}

long handle_setxattr(Call *call) {
    return set_xattr(call, BY_PATH(call->args[0]));
}

long handle_lsetxattr(Call *call) {
    return set_xattr(call, BY_LINK(call->args[0]));
}

long handle_fsetxattr(Call *call) {
    return set_xattr(call, BY_FD(call->args[0]));
}

static long remove_xattr(Call *call, Place place) {
    char name[XATTR_NAME_MAX + 1];
    g_auto(Target) target = TARGET_INIT;
    int r = read_xattr_name(call, name);
    if (r < 0)
        return refuse_xattr(call, place, r, place.by_fd ? fremovexattr(-1, "") : removexattr("", ""));
    return prepare(call, place, &target) ?: negative_errno(removexattr(path_of_fd(target.fd).text, name));
}

long handle_removexattr(Call *call) {
    return remove_xattr(call, BY_PATH(call->args[0]));
}

long handle_lremovexattr(Call *call) {
    return remove_xattr(call, BY_LINK(call->args[0]));
}

long handle_fremovexattr(Call *call) {
    return remove_xattr(call, BY_FD(call->args[0]));
}

/* Whoever holds a master holds its other end. */
static long open_terminal_peer(Call *call) {
    int flags = (int)call->args[2];
    g_auto(Target) master = TARGET_INIT;
    int r = locate(call, BY_FD(call->args[0]), &master);
    if (r < 0 || !S_ISCHR(master.st.st_mode) || master.st.st_rdev != DEVICE_NEW_TERMINAL)
        return r ?: -ENOTTY;
    AUTO_FD int peer = ioctl(master.fd, TIOCGPTPEER, flags | O_NOCTTY | O_CLOEXEC);
    return peer < 0 ? -errno : call_answer_fd(call, &peer, flags);
}

static long set_by_ioctl(Call *call, unsigned command, size_t size) {
    struct fsxattr value = {0}; /* the largest of them */
    g_auto(Target) target = TARGET_INIT;
    int r = locate(call, BY_FD(call->args[0]), &target);
    if (r == 0 && !S_ISREG(target.st.st_mode) && !S_ISDIR(target.st.st_mode))
        return -ENOTTY;
    r = r ?: call_read(call, call->args[2], &value, size) ?: may_change(call, &target);
    return r ?: negative_errno(ioctl(target.fd, command, &value));
}

long handle_ioctl(Call *call) {
    unsigned command = call->args[1];
    switch (command) {
    case TIOCGPTPEER:
        return open_terminal_peer(call);
    case FS_IOC_SETFLAGS:
    case FS_IOC_SETVERSION:
        return set_by_ioctl(call, command, sizeof(int));
    case FS_IOC_FSSETXATTR:
        return set_by_ioctl(call, command, sizeof(struct fsxattr));
    /* These only read, or need a descriptor that is open for writing, whichever file they meet. */
    case FS_IOC_GETFLAGS:
    case FS_IOC_GETVERSION:
    case FS_IOC_FSGETXATTR:
    case FS_IOC_FIEMAP:
    case FS_IOC_GETFSLABEL:
    case FICLONE:
    case FICLONERANGE:
        return CALL_CONTINUE;
    default:
        return -ENOTTY;
    }
}
