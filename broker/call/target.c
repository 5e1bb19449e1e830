#include "broker/call/target.h"

#include "base/disk.h"

#include <string.h>

void target_clear(Target *target) {
    fd_clear(&target->unjudged.fd);
    fd_clear(&target->unjudged.directory);
    g_free(target->unjudged.name);
    g_free(target->path);
    g_free(target->spelled);
    g_free(target->given);
    *target = TARGET_INIT;
}

bool target_is_entry(const Target *target) {
    return target->unjudged.directory >= 0;
}

mode_t target_type(const Target *target) {
    return target->missing ? 0 : target->st.st_mode & S_IFMT;
}

const char *target_name(const Target *target) {
    const char *slash = strrchr(target->path, '/');
    return slash ? slash + 1 : target->path;
}

static int pinned_fd(const Target *target) {
    return target_is_entry(target) ? target->unjudged.directory : target->unjudged.fd;
}

int target_check_permissions(const Target *target, int mode) {
    return negative_errno(faccessat(pinned_fd(target), "", mode, AT_EMPTY_PATH | AT_EACCESS));
}

bool targets_are_on_one_device(const Target *one, const Target *other) {
    struct stat one_st;
    struct stat other_st;
    if (fstat(pinned_fd(one), &one_st) < 0 || fstat(pinned_fd(other), &other_st) < 0)
        return true;
    return one_st.st_dev == other_st.st_dev;
}

/* Nearly every call needs one or two of these, and snprintf would take as long as the judge does. */
FdName fd_name(int fd) {
    FdName name = {0};
    if (fd < 0)
        return name;

    int length = 1;
    for (int rest = fd; rest >= 10; rest /= 10)
        length++;

    for (int i = length - 1; i >= 0; i--) {
        name.text[i] = (char)('0' + fd % 10);
        fd /= 10;
    }
    return name;
}

int fd_read_path(const Listener *listener, int fd, char path[static PATH_MAX]) {
    return path_read_link(listener->own_fds, fd_name(fd).text, path);
}

int fd_reopen(const Listener *listener, int fd, int flags) {
    return negative_errno(openat(listener->own_fds, fd_name(fd).text, flags | O_NOCTTY | O_CLOEXEC, 0));
}
