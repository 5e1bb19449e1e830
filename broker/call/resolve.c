#include "broker/call/resolve.h"

#include "base/path.h"
#include "broker/call/walk.h"
#include "broker/kernel/floor.h"
#include "broker/kernel/kernel.h"
#include "broker/kernel/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#define DELETED " (deleted)"

void target_clear(Target *target) {
    fd_clear(&target->fd);
    fd_clear(&target->directory);
    g_free(target->name);
    g_free(target->path);
    g_free(target->spelled);
    *target = (Target)TARGET_INIT;
}

/* Nearly every call needs one or two, and snprintf would take as long as the policy's decision. */
FdName fd_name(int fd) {
    FdName name = {0};
    int length = 1;
    for (int rest = fd; rest >= 10; rest /= 10)
        length++;
    for (; fd >= 0 && length > 0; fd /= 10)
        name.text[--length] = (char)('0' + fd % 10);
    return name;
}

int resolve_name(const Call *call, int fd, char path[static PATH_MAX]) {
    return path_read_link(call->broker->own_fds, fd_name(fd).text, path);
}

/* For a directory, getcwd() takes half the time of /proc. Each worker has a working directory of its own. */
static int name_directory(const Call *call, int fd, char path[static PATH_MAX]) {
    if (fchdir(fd) < 0)
        return resolve_name(call, fd, path);
    bool is_named = syscall(SYS_getcwd, path, PATH_MAX) > 0 && path[0] == '/';
    return negative_errno(fchdir(call->broker->root)) ?: is_named ? 0 : resolve_name(call, fd, path);
}

int resolve_flags(int at_flags) {
    if (at_flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : RESOLVE_LAST_LINK) | (at_flags & AT_EMPTY_PATH ? RESOLVE_EMPTY : 0);
}

/* A file that has lost its name is judged by where it was. A name may also really end that way. */
static void drop_deleted_mark(char *path, const struct stat *st) {
    struct stat named;
    if (g_str_has_suffix(path, DELETED) &&
        (lstat(path, &named) < 0 || named.st_dev != st->st_dev || named.st_ino != st->st_ino))
        path[strlen(path) - strlen(DELETED)] = '\0';
}

/* Takes `known`, the object's canonical path; with NULL, the kernel is asked for that. */
static int describe(const Call *call, char *known, Target *target) {
    target->path = known;
    if (fstat(target->fd, &target->st) < 0)
        return -errno;
    target->in_proc = walk_is_in_proc(target->fd, &target->st);
    if (known)
        return 0;

    char path[PATH_MAX];
    int r = (S_ISDIR(target->st.st_mode) ? name_directory : resolve_name)(call, target->fd, path);
    if (r < 0)
        return r;
    drop_deleted_mark(path, &target->st);
    target->anonymous = path[0] != '/' || (target->st.st_nlink == 0 && g_str_has_prefix(path, "/memfd:"));
    target->path = g_strdup(path);
    return 0;
}

/* Where `path` leads if it meets no symlink; NULL if that takes a lookup to tell. */
static char *plain_name(const Call *call, int base, const char *path) {
    if (path[0] == '/')
        return path_join_plainly("/", path);
    char start[PATH_MAX];
    if (name_directory(call, base, start) < 0 || start[0] != '/' || g_str_has_suffix(start, DELETED))
        return NULL;
    return path_join_plainly(start, path);
}

static int pin(int base, const char *path, int flags, guint64 restriction) {
    int how = (flags & RESOLVE_LAST_LINK ? 0 : O_NOFOLLOW) | (flags & RESOLVE_DIRECTORY ? O_DIRECTORY : 0);
    return negative_errno(path_pin(base, path, how, restriction));
}

/*
 * The kernel resolves a path for the broker as it would for the caller, until it meets /proc/self or a link into a
 * process. Only paths that may have done so are walked by hand.
 */
static int resolve_from(Call *call, int base, const char *path, int flags, Target *target) {
    int r = target->fd = pin(base, path, flags, RESOLVE_NO_SYMLINKS);
    if (r != -ELOOP)
        return r < 0 ? r : describe(call, path[0] == '/' ? path_join_plainly("/", path) : NULL, target);

    target->fd = pin(base, path, flags, RESOLVE_NO_MAGICLINKS);
    if (target->fd < 0 || describe(call, NULL, target) < 0 || target->in_proc) {
        target_clear(target);
        target->fd = walk(call, base, path, flags, &target->held);
        if ((r = target->fd < 0 ? target->fd : describe(call, NULL, target)) < 0)
            return r;
    }
    char start[PATH_MAX] = "/";
    if (path[0] == '/' || (resolve_name(call, base, start) == 0 && start[0] == '/'))
        target->spelled = g_canonicalize_filename(path, start);
    return 0;
}

static int take_base(Call *call, int dirfd, const char *path, int *base) {
    if (path[0] == '/')
        return 0;
    *base = call_take_fd(call, dirfd);
    return MIN(*base, 0);
}

int resolve_object(Call *call, int dirfd, const char *path, int flags, Target *target) {
    if (!path[0] && !(flags & RESOLVE_EMPTY))
        return -ENOENT;
    AUTO_FD int base = -1;
    int r = take_base(call, dirfd, path, &base);
    if (r < 0 || path[0])
        return r ?: resolve_from(call, base, path, flags, target);
    target->fd = fd_steal(&base);
    return describe(call, NULL, target);
}

bool resolve_opened(Call *call, int dirfd, const char *path, int flags, Target *target) {
    guint64 only = flags & O_DIRECTORY ? 0 : OPENAT2_REGULAR;
    AUTO_FD int base = -1;
    if ((only && !call->broker->opens_regular) || take_base(call, dirfd, path, &base) < 0)
        return false;
    g_autofree char *name = plain_name(call, base, path);
    if (!name || !floor_reads(call->broker->floor, name))
        return false;
    struct open_how how = {.flags = (unsigned)flags | only | O_NOCTTY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    target->fd = (int)syscall(SYS_openat2, base, path, &how, sizeof how);
    target->is_open = target->fd >= 0 && describe(call, g_steal_pointer(&name), target) == 0;
    if (!target->is_open)
        target_clear(target);
    return target->is_open;
}

int resolve_fd(Call *call, int fd, Target *target) {
    return fd < 0 ? -EBADF : resolve_object(call, fd, "", RESOLVE_EMPTY, target);
}

/* It may take `*base`. */
static int entry_from(Call *call, int *base, const char *path, Target *target) {
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    g_autofree char *parent_path = end == 0 ? g_strdup("/") : g_strndup(path, start);
    g_autofree char *bare = g_strndup(path + start, end - start);

    g_auto(Target) parent = TARGET_INIT;
    if (!parent_path[0])
        parent.fd = fd_steal(base);
    int r = parent_path[0] ? resolve_from(call, *base, parent_path, RESOLVE_LAST_LINK | RESOLVE_DIRECTORY, &parent)
                           : describe(call, NULL, &parent);
    if (r < 0 || !S_ISDIR(parent.st.st_mode))
        return r ?: -ENOTDIR;

    target->directory = fd_steal(&parent.fd);
    target->name = g_strdup(path + start);
    target->path = g_strconcat(parent.path[1] ? parent.path : "", "/", bare, NULL);
    target->spelled = parent.spelled ? g_build_filename(parent.spelled, bare, NULL) : NULL;
    target->in_proc = parent.in_proc;
    target->is_dots = !bare[0] || g_str_equal(bare, ".") || g_str_equal(bare, "..");
    target->missing =
        negative_errno(fstatat(target->directory, bare, &target->st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH));
    return target->missing == -EACCES ? -EACCES : 0; /* The directory cannot be searched. */
}

int resolve_entry(Call *call, int dirfd, const char *path, Target *target) {
    AUTO_FD int base = -1;
    return !path[0] ? -ENOENT : take_base(call, dirfd, path, &base) ?: entry_from(call, &base, path, target);
}

int resolve_entry_link(Call *call, Target *target) {
    char text[PATH_MAX];
    if (path_read_link(target->directory, target->name, text) < 0)
        return CALL_AGAIN;
    if (target->in_proc || !walk_may_follow(target->directory, &target->st))
        return target->in_proc ? -ENOENT : -EACCES;
    AUTO_FD int base = fd_steal(&target->directory);
    g_autofree char *spelled = g_strdup(target->spelled ?: target->path);
    target_clear(target);
    int r = entry_from(call, &base, text, target);
    g_free(target->spelled);
    target->spelled = g_steal_pointer(&spelled);
    return r;
}

int resolve_object_at(Call *call, int dirfd, guint64 address, int flags, Target *target) {
    char path[PATH_MAX];
    return call_read_string(call, address, path, sizeof path) ?: resolve_object(call, dirfd, path, flags, target);
}

int resolve_entry_at(Call *call, int dirfd, guint64 address, Target *target) {
    char path[PATH_MAX];
    return call_read_string(call, address, path, sizeof path) ?: resolve_entry(call, dirfd, path, target);
}

int target_open(const Call *call, const Target *target, int flags) {
    return negative_errno(openat(call->broker->own_fds, fd_name(target->fd).text, flags | O_NOCTTY | O_CLOEXEC, 0));
}
