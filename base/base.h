/* What every part shares: cleanup at the end of a scope, and errors that a person reads. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

static inline void fd_clear(int *fd) {
    if (*fd >= 0) {
        int saved = errno;
        close(*fd);
        errno = saved;
    }
    *fd = -1;
}

static inline int fd_steal(int *fd) {
    int stolen = *fd;
    *fd = -1;
    return stolen;
}

#define AUTO_FD __attribute__((cleanup(fd_clear)))

/* A libc result in the kernel's convention. */
static inline int negative_errno(long result) {
    if (result >= 0)
        return (int)result;
    int error = errno;
    return error > 0 ? -error : -EIO;
}

#define ASKFIRST_ERROR g_quark_from_static_string("askfirst")

/* Both set the error and yield false, for `return fail(...)`. The second appends the text of errno. */
#define fail(error, ...) (g_set_error(error, ASKFIRST_ERROR, 0, __VA_ARGS__), false)
#define fail_errno(error, format, ...) fail(error, format ": %s", ##__VA_ARGS__, g_strerror(errno))
