/* Opens go to the kernel first, and pause only if Landlock refuses. */
#include "shim/cancel.h"
#include "shim/shim.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define RESOLVER_FILE "resolv.conf"
#define TRUST_FOLDER "/askfirst/trust/"
#define TERMINAL_FOLDER "/dev/pts/"

typedef struct {
    int dirfd;
    const char *path;
    int flags;
    mode_t mode;
    bool is_cancellable;
} Open;

static bool stat_at(int dirfd, const char *path, int flags, struct stat *st) {
    SystemCall call = {.number = SYS_newfstatat, .args = {dirfd, (long)path, (long)st, flags}};
    return system_call(&call) == 0;
}

/* Whether opening this file can block, and so be interrupted, without askfirst. */
static bool may_block(int dirfd, const char *path) {
    struct stat st = {0};
    if (!stat_at(dirfd, path, 0, &st))
        return false;

    if (S_ISCHR(st.st_mode))
        return major(st.st_rdev) != MEM_MAJOR;
    return S_ISFIFO(st.st_mode);
}

/* libc does not notice when the other threads have ended, as git's have by the time that it writes files. */
static bool is_only_thread(void) {
    enum { LINKS_WITH_ONE_TASK = 3 };
    if (is_single_threaded())
        return true;

    struct stat st = {0};
    return stat_at(AT_FDCWD, "/proc/self/task", 0, &st) && st.st_nlink == LINKS_WITH_ONE_TASK;
}

/*
 * Tells the broker the umask, which saves it a read of /proc. A umask can be read only by setting it, which is safe
 * with no other thread. It is set to what it probably is, so that one call is usually enough.
 */
static long umask_hint(void) {
    static mode_t last = S_IWGRP | S_IWOTH;
    if (!is_only_thread())
        return 0;

    mode_t now = umask(last);
    if (now != last) {
        umask(now);
        last = now;
    }
    return (long)(ASKFIRST_HAS_UMASK | now);
}

static inline long open_once(const Open *open, unsigned long mark) {
    bool needs_umask = mark == ASKFIRST_MAY_PAUSE && (open->flags & O_CREAT);
    SystemCall call = {
        .number = SYS_openat,
        .args = {open->dirfd, (long)open->path, open->flags, open->mode, needs_umask ? umask_hint() : 0},
        .mark = mark,
    };

    if (open->is_cancellable && may_be_cancelled())
        return cancellable_open(&call);
    return system_call(&call);
}

/* Repeats an open that a signal interrupted only because it was trapped. A sealed run traps marked opens too. */
static inline long open_with_mark(const Open *open, unsigned long mark) {
    for (;;) {
        long result = open_once(open, mark);
        if (result == -ECANCELED)
            return -EINTR;
        if (result != -EINTR)
            return result;
        if (may_block(open->dirfd, open->path))
            return -EINTR;
    }
}

/* A session's leader gains the first terminal that it opens, but this one was opened by the broker. */
static void adopt_terminal(const Open *open, long fd) {
    if (open->flags & O_NOCTTY)
        return;
    if (strncmp(open->path, TERMINAL_FOLDER, strlen(TERMINAL_FOLDER)) != 0)
        return;
    if (getsid(0) != getpid())
        return;

    SystemCall call = {.number = SYS_ioctl, .args = {fd, TIOCSCTTY}};
    system_call(&call);
}

/*
 * The broker may give a pipe in place of a file, and fill the file at the first call that reaches it after the pipe is
 * closed. git reads such a file straight back, so the open that follows one must be such a call.
 */
static _Atomic bool follows_pipe;

/*
 * In place of a guarded file, the broker hands out a draft, which has no name. The kernel would go on finding the old
 * file until the broker has installed the new one, so a process that has written a draft opens all through the broker.
 */
static _Atomic bool has_written_draft;

static void note_substitute(const Open *open, long fd) {
    if ((open->flags & O_ACCMODE) == O_RDONLY || (open->flags & O_TMPFILE) == O_TMPFILE)
        return;

    struct stat st = {0};
    if (!stat_at((int)fd, "", AT_EMPTY_PATH, &st))
        return;
    if (S_ISFIFO(st.st_mode) && (open->flags & O_CREAT))
        follows_pipe = true;
    if (S_ISREG(st.st_mode) && st.st_nlink == 0)
        has_written_draft = true;
}

static long open_in_broker(const Open *open) {
    long result = open_with_mark(open, ASKFIRST_MAY_PAUSE);
    if (result < 0)
        return result;

    adopt_terminal(open, result);
    note_substitute(open, result);
    return result;
}

/*
 * Whether the kernel may have opened the resolver's configuration, of which the broker has a version without the search
 * list. The name is only a guess that costs no system call; the broker goes by the inode. The path is looked at only
 * after a successful open, since a bad pointer has to give EFAULT.
 */
static bool may_be_resolver_file(const Open *open, long fd) {
    if ((open->flags & (O_ACCMODE | O_TRUNC | O_PATH)) != O_RDONLY)
        return false;
    if (!ends_with(open->path, RESOLVER_FILE))
        return false;

    /* A second open would have another result for a FIFO, or for a file that the first one has just made. */
    struct stat st = {0};
    if (!stat_at((int)fd, "", AT_EMPTY_PATH, &st))
        return false;
    if ((open->flags & O_CREAT) && st.st_size == 0)
        return false;
    return S_ISREG(st.st_mode);
}

/* Whether it may have opened one of the files that the broker fills with the authorities of the run's lender. */
static bool may_be_trust_file(const Open *open) {
    if ((open->flags & (O_ACCMODE | O_CREAT | O_PATH)) != O_RDONLY)
        return false;
    return ends_with(open->path, TRUST_FOLDER "bundle.pem") || ends_with(open->path, TRUST_FOLDER "extra.pem");
}

/* Whether the kernel may have followed /proc/self/exe to an image. The broker follows it to the program. */
static bool may_be_image(const Open *open, long fd) {
    if ((open->flags & O_PATH) || !ends_with(open->path, "/exe"))
        return false;

    struct stat st = {0};
    return stat_at((int)fd, "", AT_EMPTY_PATH, &st) && st.st_nlink == 0;
}

/*
 * Landlock refuses every new file in the project, after a lookup that is then wasted. So once it has refused one, the
 * next few opens that may create go straight to the broker, which gives the same answers.
 */
enum { SHORTCUTS = 15 };
static _Atomic int shortcuts_left;

static long open_in_kernel_or_broker(const Open *open) {
    if (has_written_draft)
        return open_in_broker(open);
    if (follows_pipe) {
        follows_pipe = false;
        return open_in_broker(open);
    }

    bool creates = open->flags & O_CREAT;
    if (creates && shortcuts_left > 0) {
        shortcuts_left--;
        return open_in_broker(open);
    }

    long result = open_with_mark(open, ASKFIRST_MARK);
    if (result == -EACCES || result == -EXDEV) {
        if (creates)
            shortcuts_left = SHORTCUTS;
        return open_in_broker(open);
    }

    if (result >= 0 && (may_be_resolver_file(open, result) || may_be_trust_file(open) || may_be_image(open, result))) {
        close_uncancellable(result);
        return open_in_broker(open);
    }
    return result;
}

static int open_file(const Open *open) {
    return (int)libc_result(open_in_kernel_or_broker(open));
}

/* open() and its variants are cancellation points in every C library. */
static int open_cancellable(int dirfd, const char *path, int flags, mode_t mode) {
    Open open = {.dirfd = dirfd, .path = path, .flags = flags, .mode = mode, .is_cancellable = true};
    return open_file(&open);
}

static bool takes_mode(int flags) {
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);

    return open_cancellable(AT_FDCWD, path, flags, mode);
}

int openat(int dirfd, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);

    return open_cancellable(dirfd, path, flags, mode);
}

int creat(const char *path, mode_t mode) {
    return open_cancellable(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

/* Fortified programs call these two where they give no mode. */
int __open_2(const char *path, int flags) {
    return open_cancellable(AT_FDCWD, path, flags, 0);
}

int __openat_2(int dirfd, const char *path, int flags) {
    return open_cancellable(dirfd, path, flags, 0);
}

/* Whether the mode is "r" with nothing but "b" and "e". */
static bool is_plain_read_mode(const char *mode) {
    if (mode[0] != 'r')
        return false;
    return mode[1 + strspn(mode + 1, "be")] == '\0';
}

static FILE *fopen_in_libc(const char *path, const char *mode) {
    for (;;) {
        FILE *file = NEXT(fopen)(path, mode);
        if (file || errno != EINTR)
            return file;
        if (may_block(AT_FDCWD, path))
            return NULL;
    }
}

/* libc's own opens do not come through the functions above, so fopen() and opendir() are replaced as well. */
FILE *fopen(const char *path, const char *mode) {
    if (!is_plain_read_mode(mode))
        return fopen_in_libc(path, mode);

    Open open = {
        .dirfd = AT_FDCWD,
        .path = path,
        .flags = strchr(mode, 'e') ? O_RDONLY | O_CLOEXEC : O_RDONLY,
        .is_cancellable = libc_is_glibc(), /* musl's fopen() is no cancellation point. */
    };
    int fd = open_file(&open);
    if (fd < 0)
        return NULL;

    FILE *file = fdopen(fd, mode);
    if (!file)
        close_uncancellable(fd);
    return file;
}

DIR *opendir(const char *path) {
    Open open = {
        .dirfd = AT_FDCWD,
        .path = path,
        .flags = O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC,
        .is_cancellable = !libc_is_glibc(), /* glibc's opendir() is no cancellation point. */
    };
    int fd = open_file(&open);
    if (fd < 0)
        return NULL;

    DIR *directory = fdopendir(fd);
    if (!directory)
        close_uncancellable(fd);
    return directory;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int openat64(int dirfd, const char *path, int flags, ...) __attribute__((alias("openat")));
int creat64(const char *path, mode_t mode) __attribute__((alias("creat")));
int __open64_2(const char *path, int flags) __attribute__((alias("__open_2")));
int __openat64_2(int dirfd, const char *path, int flags) __attribute__((alias("__openat_2")));
FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

/* ASan's runtime refuses to start behind a preloaded library unless it is told that this is harmless. */
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
