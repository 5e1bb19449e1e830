/* Opens go to the kernel first, and pause only if Landlock refuses. */
#include "shim/shim.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#pragma weak __libc_single_threaded /* musl lacks it */

/* Only these can be interrupted without askfirst. */
static bool may_block(int dirfd, const char *path) {
    struct stat st = {0};
    return shim_call(SYS_newfstatat, dirfd, (long)path, (long)&st, 0, 0, 0) == 0 &&
           (S_ISFIFO(st.st_mode) || (S_ISCHR(st.st_mode) && major(st.st_rdev) != MEM_MAJOR));
}

/* A session's leader gains the first terminal that it opens, but this one was opened by the broker. */
static void adopt_terminal(long fd, const char *path, int flags) {
    if (!(flags & O_NOCTTY) && strncmp(path, "/dev/pts/", strlen("/dev/pts/")) == 0 && getsid(0) == getpid())
        shim_call(SYS_ioctl, fd, TIOCSCTTY, 0, 0, 0, 0);
}

/* A umask can be read only by setting it, which is safe with no other thread. It is set to what it probably is. */
static long umask_note(void) {
    static mode_t last = S_IWGRP | S_IWOTH;
    if (!&__libc_single_threaded || !__libc_single_threaded)
        return 0;
    mode_t now = umask(last);
    if (now != last)
        umask(last = now);
    return (long)(ASKFIRST_HAS_UMASK | now);
}

/*
 * Landlock refuses every new file in the project, after a lookup that is then wasted. So once it has refused one, the
 * next few opens that may create go straight to the broker, which gives the same answers.
 */
enum { SHORTCUTS = 15 };
static _Atomic int shortcuts;

static int open_file(int dirfd, const char *path, int flags, mode_t mode) {
    bool creates = flags & O_CREAT;
    for (unsigned long mark = creates && shortcuts > 0 && shortcuts-- ? ASKFIRST_MAY_PAUSE : ASKFIRST_MARK;;) {
        long result = shim_call(SYS_openat, dirfd, (long)path, flags, mode,
                                mark != ASKFIRST_MARK && creates ? umask_note() : 0, mark);
        if (mark == ASKFIRST_MARK && result >= 0 && strcmp(path, "/etc/resolv.conf") == 0) {
            close((int)result); /* The broker has a version without the search list. */
            mark = ASKFIRST_MAY_PAUSE;
        } else if (mark == ASKFIRST_MARK && (result == -EACCES || result == -EXDEV)) {
            shortcuts = creates ? SHORTCUTS : shortcuts;
            mark = ASKFIRST_MAY_PAUSE;
        } else if (result == -ECANCELED) {
            return (int)shim_result(-EINTR);
        } else if (result != -EINTR || may_block(dirfd, path)) {
            if (mark != ASKFIRST_MARK && result >= 0)
                adopt_terminal(result, path, flags);
            return (int)shim_result(result);
        }
    }
}

#define MODE_ARGUMENT(flags)                                                                                           \
    ({                                                                                                                 \
        va_list rest;                                                                                                  \
        va_start(rest, flags);                                                                                         \
        mode_t given = ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;               \
        va_end(rest);                                                                                                  \
        given;                                                                                                         \
    })

int open(const char *path, int flags, ...) {
    return open_file(AT_FDCWD, path, flags, MODE_ARGUMENT(flags));
}

int openat(int dirfd, const char *path, int flags, ...) {
    return open_file(dirfd, path, flags, MODE_ARGUMENT(flags));
}

int creat(const char *path, mode_t mode) {
    return open_file(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

int __open_2(const char *path, int flags) {
    return open_file(AT_FDCWD, path, flags, 0);
}

int __openat_2(int dirfd, const char *path, int flags) {
    return open_file(dirfd, path, flags, 0);
}

int __open64_2(const char *path, int flags) __attribute__((alias("__open_2")));
int __openat64_2(int dirfd, const char *path, int flags) __attribute__((alias("__openat_2")));

/* ASan's runtime refuses to start behind a preloaded library unless it is told that this is harmless. */
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

/* libc's own opens do not come through the functions above. */
FILE *fopen(const char *path, const char *mode) {
    if (mode[0] != 'r' || mode[1 + strspn(mode + 1, "be")]) {
        FILE *file;
        while (!(file = NEXT(fopen)(path, mode)) && errno == EINTR && !may_block(AT_FDCWD, path))
            continue;
        return file;
    }
    int fd = open_file(AT_FDCWD, path, O_RDONLY | (strchr(mode, 'e') ? O_CLOEXEC : 0), 0);
    FILE *file = fd < 0 ? NULL : fdopen(fd, mode);
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

DIR *opendir(const char *path) {
    int fd = open_file(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC, 0);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !directory)
        close(fd);
    return directory;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int openat64(int dirfd, const char *path, int flags, ...) __attribute__((alias("openat")));
int creat64(const char *path, mode_t mode) __attribute__((alias("creat")));
FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
