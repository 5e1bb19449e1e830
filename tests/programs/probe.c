/*
 * Makes the calls that it reads from standard input, one a line: a name, then up to seven arguments, each "n" and a
 * number or "s" and a string in hex. Answers each with the result or a negative errno, then any data in hex.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 7 };

typedef union {
    long number;
    char *text;
} Argument;

typedef struct {
    Argument arguments[MAX_ARGUMENTS];
    char data[PATH_MAX];
    long data_size;
} Call;

#define INT(i) ((int)call->arguments[i].number)
#define LONG(i) (call->arguments[i].number)
#define TEXT(i) (call->arguments[i].text)
#define TIMES(i) ((struct timespec[]){{LONG(i), 0}, {LONG(i), 0}})

/* Passes on the result of a read into the call's data. */
static long with_data(Call *call, long size) {
    call->data_size = size;
    return size;
}

static void close_keeping_errno(int fd) {
    int saved = errno;
    close(fd);
    errno = saved;
}

static long cat(Call *call) {
    int fd = open(TEXT(0), O_RDONLY);
    if (fd < 0)
        return -1;

    long size = read(fd, call->data, sizeof call->data);
    close_keeping_errno(fd);
    return with_data(call, size);
}

static long append(Call *call) {
    int fd = open(TEXT(0), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (fd < 0)
        return -1;

    long written = write(fd, TEXT(1), strlen(TEXT(1)));
    close_keeping_errno(fd);
    return written;
}

static long through_stdio(Call *call) {
    FILE *file = fopen(TEXT(0), TEXT(1));
    if (!file)
        return -1;
    return fclose(file);
}

/* Adds what a program can see of a new descriptor. The broker's lack O_NOFOLLOW, which is a known exception. */
static long described(Call *call, int fd) {
    if (fd < 0)
        return fd;

    struct stat st;
    if (fstat(fd, &st) < 0)
        return fd;

    int flags = fcntl(fd, F_GETFL) & ~O_NOFOLLOW;
    long size = S_ISDIR(st.st_mode) ? 0 : st.st_size;
    call->data_size = snprintf(call->data, sizeof call->data, "flags %o, cloexec %d, mode %o, links %lu, size %ld",
                               flags, fcntl(fd, F_GETFD), st.st_mode, (unsigned long)st.st_nlink, size);
    return fd;
}

#define CALLS(X)                                                                                                       \
    X(cat, cat(call))                                                                                                  \
    X(append, append(call))                                                                                            \
    X(fopen, through_stdio(call))                                                                                      \
    X(open, described(call, open(TEXT(0), INT(1), INT(2))))                                                            \
    X(openat, described(call, openat(INT(0), TEXT(1), INT(2), INT(3))))                                                \
    X(creat, described(call, creat(TEXT(0), INT(1))))                                                                  \
    X(close, close(INT(0)))                                                                                            \
    X(read, with_data(call, read(INT(0), call->data, sizeof call->data)))                                              \
    X(write, write(INT(0), TEXT(1), strlen(TEXT(1))))                                                                  \
    X(access, access(TEXT(0), INT(1)))                                                                                 \
    X(chdir, chdir(TEXT(0)))                                                                                           \
    X(fchdir, fchdir(INT(0)))                                                                                          \
    X(umask, umask(INT(0)))                                                                                            \
    X(mkdir, mkdir(TEXT(0), INT(1)))                                                                                   \
    X(mkdirat, mkdirat(INT(0), TEXT(1), INT(2)))                                                                       \
    X(mknodat, mknodat(INT(0), TEXT(1), INT(2), 0))                                                                    \
    X(symlink, symlink(TEXT(0), TEXT(1)))                                                                              \
    X(symlinkat, symlinkat(TEXT(0), INT(1), TEXT(2)))                                                                  \
    X(link, link(TEXT(0), TEXT(1)))                                                                                    \
    X(linkat, linkat(INT(0), TEXT(1), INT(2), TEXT(3), INT(4)))                                                        \
    X(rename, rename(TEXT(0), TEXT(1)))                                                                                \
    X(renameat2, renameat2(INT(0), TEXT(1), INT(2), TEXT(3), INT(4)))                                                  \
    X(unlink, unlink(TEXT(0)))                                                                                         \
    X(unlinkat, unlinkat(INT(0), TEXT(1), INT(2)))                                                                     \
    X(rmdir, rmdir(TEXT(0)))                                                                                           \
    X(truncate, truncate(TEXT(0), LONG(1)))                                                                            \
    X(ftruncate, ftruncate(INT(0), LONG(1)))                                                                           \
    X(chmod, chmod(TEXT(0), INT(1)))                                                                                   \
    X(fchmod, fchmod(INT(0), INT(1)))                                                                                  \
    X(fchmodat, fchmodat(INT(0), TEXT(1), INT(2), INT(3)))                                                             \
    X(chown, chown(TEXT(0), INT(1), INT(2)))                                                                           \
    X(lchown, lchown(TEXT(0), INT(1), INT(2)))                                                                         \
    X(fchown, fchown(INT(0), INT(1), INT(2)))                                                                          \
    X(fchownat, fchownat(INT(0), TEXT(1), INT(2), INT(3), INT(4)))                                                     \
    X(utimensat, utimensat(INT(0), TEXT(1), TIMES(2), INT(3)))                                                         \
    X(futimens, futimens(INT(0), TIMES(1)))                                                                            \
    X(setxattr, setxattr(TEXT(0), TEXT(1), TEXT(2), strlen(TEXT(2)), INT(3)))                                          \
    X(lsetxattr, lsetxattr(TEXT(0), TEXT(1), TEXT(2), strlen(TEXT(2)), INT(3)))                                        \
    X(fsetxattr, fsetxattr(INT(0), TEXT(1), TEXT(2), strlen(TEXT(2)), INT(3)))                                         \
    X(removexattr, removexattr(TEXT(0), TEXT(1)))                                                                      \
    X(lremovexattr, lremovexattr(TEXT(0), TEXT(1)))                                                                    \
    X(fremovexattr, fremovexattr(INT(0), TEXT(1)))                                                                     \
    X(syscall, syscall(LONG(0), LONG(1), LONG(2), LONG(3), LONG(4), LONG(5), LONG(6)))

#define DEFINE(name, expression)                                                                                       \
    static long call_##name(Call *call) {                                                                              \
        return (expression);                                                                                           \
    }
CALLS(DEFINE)

#define ENTRY(name, expression) {#name, call_##name},
static const struct {
    const char *name;
    long (*perform)(Call *call);
} calls[] = {CALLS(ENTRY)};

/* Decodes a string in place. */
static Argument argument_parse(char *word) {
    if (word[0] == 'n')
        return (Argument){.number = strtol(word + 1, NULL, 10)};

    const char *hex = word + 1;
    size_t length = strlen(hex) / 2;
    for (size_t i = 0; i < length; i++) {
        char digits[] = {hex[2 * i], hex[2 * i + 1], '\0'};
        word[i] = (char)strtol(digits, NULL, 16);
    }
    word[length] = '\0';
    return (Argument){.text = word};
}

/* Returns the result, or a negative errno. */
static long perform(const char *name, Call *call) {
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(calls[i].name, name) != 0)
            continue;

        long result = calls[i].perform(call);
        return result < 0 ? -errno : result;
    }
    abort();
}

static void answer_line(char *line) {
    char *rest = NULL;
    const char *name = strtok_r(line, " \n", &rest);
    if (!name)
        abort();

    Call call = {0};
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        char *word = strtok_r(NULL, " \n", &rest);
        if (word)
            call.arguments[i] = argument_parse(word);
    }

    printf("%ld ", perform(name, &call));
    for (long i = 0; i < call.data_size; i++)
        printf("%02x", (unsigned char)call.data[i]);
    putchar('\n');
}

int main(void) {
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return 1;
    if (puts("ready") < 0)
        return 1;

    static char line[8 * PATH_MAX];
    for (;;) {
        if (fflush(stdout) != 0)
            return 0;
        if (!fgets(line, sizeof line, stdin))
            return 0;
        answer_line(line);
    }
}
