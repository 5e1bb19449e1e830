/*
 * A signal can interrupt a trapped call before the broker has seen it. Unconfined, the functions here never return
 * EINTR, so they are repeated. Each calls libc's own, and is thus a cancellation point exactly if that is one.
 */
#include "shim/shim.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#define TEMPLATE_BLANKS "XXXXXX"

static bool was_interrupted(int result) {
    return result < 0 && errno == EINTR;
}

/* An old C library lacks some of these, and a program that looks for one by name then finds only the shim's. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters and of arguments */
#define RETRY(name, parameters, arguments)                                                                             \
    int name parameters {                                                                                              \
        if (!NEXT(name))                                                                                               \
            return (int)libc_result(-ENOSYS);                                                                          \
                                                                                                                       \
        int saved_errno = errno;                                                                                       \
        for (;;) {                                                                                                     \
            int result = NEXT(name) arguments;                                                                         \
            if (!was_interrupted(result))                                                                              \
                return result;                                                                                         \
            errno = saved_errno;                                                                                       \
        }                                                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
RETRY(mkdir, (const char *p, mode_t m), (p, m))
RETRY(mkdirat, (int d, const char *p, mode_t m), (d, p, m))
RETRY(mknod, (const char *p, mode_t m, dev_t n), (p, m, n))
RETRY(mknodat, (int d, const char *p, mode_t m, dev_t n), (d, p, m, n))
RETRY(mkfifo, (const char *p, mode_t m), (p, m))
RETRY(mkfifoat, (int d, const char *p, mode_t m), (d, p, m))
RETRY(symlink, (const char *t, const char *p), (t, p))
RETRY(symlinkat, (const char *t, int d, const char *p), (t, d, p))
RETRY(link, (const char *p, const char *q), (p, q))
RETRY(linkat, (int d, const char *p, int e, const char *q, int f), (d, p, e, q, f))
RETRY(rename, (const char *p, const char *q), (p, q))
RETRY(renameat, (int d, const char *p, int e, const char *q), (d, p, e, q))
RETRY(renameat2, (int d, const char *p, int e, const char *q, unsigned f), (d, p, e, q, f))
RETRY(unlink, (const char *p), (p))
RETRY(unlinkat, (int d, const char *p, int f), (d, p, f))
RETRY(rmdir, (const char *p), (p))
RETRY(remove, (const char *p), (p))
RETRY(truncate, (const char *p, off_t l), (p, l))
RETRY(truncate64, (const char *p, off64_t l), (p, l))
RETRY(chmod, (const char *p, mode_t m), (p, m))
RETRY(lchmod, (const char *p, mode_t m), (p, m))
RETRY(fchmod, (int d, mode_t m), (d, m))
RETRY(fchmodat, (int d, const char *p, mode_t m, int f), (d, p, m, f))
RETRY(chown, (const char *p, uid_t u, gid_t g), (p, u, g))
RETRY(lchown, (const char *p, uid_t u, gid_t g), (p, u, g))
RETRY(fchown, (int d, uid_t u, gid_t g), (d, u, g))
RETRY(fchownat, (int d, const char *p, uid_t u, gid_t g, int f), (d, p, u, g, f))
RETRY(utime, (const char *p, const struct utimbuf *t), (p, t))
RETRY(utimes, (const char *p, const struct timeval t[2]), (p, t))
RETRY(lutimes, (const char *p, const struct timeval t[2]), (p, t))
RETRY(futimes, (int d, const struct timeval t[2]), (d, t))
RETRY(futimesat, (int d, const char *p, const struct timeval t[2]), (d, p, t))
RETRY(utimensat, (int d, const char *p, const struct timespec t[2], int f), (d, p, t, f))
RETRY(futimens, (int d, const struct timespec t[2]), (d, t))
RETRY(setxattr, (const char *p, const char *n, const void *v, size_t s, int f), (p, n, v, s, f))
RETRY(lsetxattr, (const char *p, const char *n, const void *v, size_t s, int f), (p, n, v, s, f))
RETRY(fsetxattr, (int d, const char *n, const void *v, size_t s, int f), (d, n, v, s, f))
RETRY(removexattr, (const char *p, const char *n), (p, n))
RETRY(lremovexattr, (const char *p, const char *n), (p, n))
RETRY(fremovexattr, (int d, const char *n), (d, n))
RETRY(execve, (const char *p, char *const a[], char *const e[]), (p, a, e))
RETRY(execv, (const char *p, char *const a[]), (p, a))
RETRY(execvp, (const char *p, char *const a[]), (p, a))
RETRY(bind, (int d, __CONST_SOCKADDR_ARG a, socklen_t l), (d, a, l))
RETRY(listen, (int d, int b), (d, b))
RETRY(shmget, (key_t k, size_t s, int f), (k, s, f))
RETRY(shmctl, (int i, int c, struct shmid_ds *b), (i, c, b))
RETRY(semget, (key_t k, int n, int f), (k, n, f))
RETRY(msgget, (key_t k, int f), (k, f))
RETRY(msgctl, (int i, int c, struct msqid_ds *b), (i, c, b))
RETRY(kill, (pid_t p, int s), (p, s))
RETRY(killpg, (pid_t p, int s), (p, s))
/* clang-format on */

/* A signal may rightly interrupt the wait for a lock. */
int flock(int fd, int operation) {
    for (;;) {
        int result = NEXT(flock)(fd, operation);
        if (!was_interrupted(result) || !(operation & LOCK_NB))
            return result;
    }
}

void *shmat(int id, const void *address, int flags) {
    for (;;) {
        void *result = NEXT(shmat)(id, address, flags);
        if (result != (void *)-1 || errno != EINTR)
            return result;
    }
}

/* The fourth argument is a union of one word. A command that has none ignores what is passed in its place. */
int semctl(int id, int number, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);

    for (;;) {
        int result = NEXT(semctl)(id, number, command, argument);
        if (!was_interrupted(result))
            return result;
    }
}

int mkostemps(char *template, int suffix_length, int flags) {
    for (;;) {
        int result = NEXT(mkostemps)(template, suffix_length, flags);
        if (!was_interrupted(result))
            return result;

        /* A failed attempt leaves its random name in the template. */
        char *blanks = template + strlen(template) - suffix_length - strlen(TEMPLATE_BLANKS);
        memset(blanks, 'X', strlen(TEMPLATE_BLANKS));
    }
}

int mkostemp(char *template, int flags) {
    return mkostemps(template, 0, flags);
}

int mkstemp(char *template) {
    return mkostemps(template, 0, 0);
}

int mkostemp64(char *template, int flags) __attribute__((alias("mkostemp")));
int mkstemp64(char *template) __attribute__((alias("mkstemp")));
