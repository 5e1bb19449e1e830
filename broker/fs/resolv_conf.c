#include "broker/fs/resolv_conf.h"

#include <resolv.h>
#include <string.h>
#include <sys/mman.h>

#define SUBSTITUTE "nameserver 127.0.0.1\n"
#define USUAL_NAME "resolv.conf"

struct stat resolv_conf_status(void) {
    struct stat st;
    if (stat(_PATH_RESCONF, &st) < 0)
        return (struct stat){0};
    return st;
}

static bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_ino == other->st_ino && one->st_dev == other->st_dev;
}

/* The file is replaced when the network changes, so it is looked at anew, but only for a target that could be it. */
bool resolv_conf_is(const Target *target, const struct stat *at_launch) {
    bool has_usual_name = g_str_has_suffix(target->path, USUAL_NAME) ||
                          (target->spelled && g_str_has_suffix(target->spelled, USUAL_NAME));
    if (!has_usual_name && !is_same_file(&target->st, at_launch))
        return false;

    struct stat now = resolv_conf_status();
    return is_same_file(&target->st, &now);
}

int resolv_conf_open_substitute(void) {
    AUTO_FD int fd = memfd_create("askfirst", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (pwrite(fd, SUBSTITUTE, strlen(SUBSTITUTE), 0) < 0)
        return -errno;
    return fd_steal(&fd);
}
