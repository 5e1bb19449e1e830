/*
 * usage: bare-broker reads|writes COMMAND...
 *
 * The least that any broker costs. It traps a command's common file calls and makes them itself, with nothing pinned,
 * judged or saved. With "writes" it leaves reads to the kernel, as an unsealed run does. It confines nothing, and
 * serves only a command that stays in its working directory.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* These three are missing from older headers. */
#define SET_FLAGS _IOW('!', 4, __u64)
enum { SYNC_WAKE_UP = 1, PIDFD_OF_THREAD = O_EXCL };

enum { WORKERS = 2, LONGEST_PATH = 256 };

typedef struct {
    pid_t tid;
    int pidfd;
} Caller;

static int install_filter(bool traps_reads) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(unlink), 0);
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(rmdir), 0);
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(unlinkat), 0);
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(mkdirat), 0);
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(utimensat), 1, SCMP_A1(SCMP_CMP_EQ, 0));

    struct scmp_arg_cmp creates = SCMP_A2(SCMP_CMP_MASKED_EQ, O_CREAT, O_CREAT);
    struct scmp_arg_cmp opens_file = SCMP_A2(SCMP_CMP_MASKED_EQ, O_DIRECTORY | O_PATH, 0);
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(openat), 1, traps_reads ? opens_file : creates);

    if (seccomp_load(filter) < 0)
        errx(1, "cannot install the filter");
    return seccomp_notify_fd(filter);
}

static void read_memory(pid_t tid, __u64 address, void *buffer, size_t size) {
    struct iovec here = {buffer, size};
    struct iovec there = {(void *)(uintptr_t)address, size};
    process_vm_readv(tid, &here, 1, &there, 1, 0);
}

static int take_fd(Caller *caller, pid_t tid, int fd) {
    if (fd == AT_FDCWD)
        return AT_FDCWD;

    if (caller->tid != tid) {
        close(caller->pidfd);
        *caller = (Caller){tid, pidfd_open(tid, PIDFD_OF_THREAD)};
    }
    if (caller->pidfd < 0)
        caller->pidfd = pidfd_open(tid, 0);
    return pidfd_getfd(caller->pidfd, fd, 0);
}

static long call_with_path(const struct seccomp_notif *notice) {
    char path[LONGEST_PATH + 1] = "";
    read_memory((pid_t)notice->pid, notice->data.args[0], path, LONGEST_PATH);

    long result = syscall(notice->data.nr, path);
    return result < 0 ? -errno : result;
}

static long call_with_fd(const struct seccomp_notif *notice, Caller *caller) {
    const __u64 *args = notice->data.args;
    pid_t tid = (pid_t)notice->pid;
    int fd = take_fd(caller, tid, (int)args[0]);

    long result;
    if (notice->data.nr == SYS_utimensat) {
        struct timespec times[2] = {0};
        read_memory(tid, args[2], times, sizeof times);
        result = futimens(fd, args[2] ? times : NULL);
    } else {
        char path[LONGEST_PATH + 1] = "";
        read_memory(tid, args[1], path, LONGEST_PATH);
        result = syscall(notice->data.nr, fd, path, args[2], args[3]);
    }

    if (result < 0)
        result = -errno;
    if (fd >= 0)
        close(fd);
    return result;
}

static void answer(int listener, const struct seccomp_notif *notice, long result) {
    if (notice->data.nr == SYS_openat && result >= 0) {
        struct seccomp_notif_addfd addition = {
            .id = notice->id,
            .flags = SECCOMP_ADDFD_FLAG_SEND,
            .srcfd = result,
            .newfd_flags = notice->data.args[2] & O_CLOEXEC,
        };
        ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
        close((int)result);
        return;
    }

    struct seccomp_notif_resp response = {.id = notice->id, .error = (int)result};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static bool has_fd_first(int number) {
    return number == SYS_openat || number == SYS_unlinkat || number == SYS_mkdirat || number == SYS_utimensat;
}

static void *work(void *data) {
    int listener = *(int *)data;
    Caller caller = {.pidfd = -1};

    for (;;) {
        struct seccomp_notif notice = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
            continue;

        long result = has_fd_first(notice.data.nr) ? call_with_fd(&notice, &caller) : call_with_path(&notice);
        answer(listener, &notice, result);
    }
    return NULL;
}

/* The exec would close the listener, so the child waits until its parent has taken that. */
_Noreturn static void become_command(bool traps_reads, char **command, int parent) {
    int listener = install_filter(traps_reads);
    if (write(parent, &listener, sizeof listener) < 0 || read(parent, &listener, 1) < 0)
        err(1, "cannot hand the listener over");

    execvp(command[0], command);
    err(1, "%s", command[0]);
}

static int take_listener(pid_t child, int channel) {
    int number;
    if (read(channel, &number, sizeof number) != sizeof number)
        errx(1, "the command has not started");

    int listener = pidfd_getfd(pidfd_open(child, 0), number, 0);
    if (listener < 0 || write(channel, "", 1) < 0)
        err(1, "cannot take the listener");

    ioctl(listener, SET_FLAGS, SYNC_WAKE_UP);
    return listener;
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(2, "usage: bare-broker reads|writes COMMAND...");

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        err(1, "socketpair");

    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0)
        become_command(strcmp(argv[1], "reads") == 0, argv + 2, ends[1]);
    close(ends[1]);

    static int listener;
    listener = take_listener(child, ends[0]);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&(pthread_t){0}, NULL, work, &listener) != 0)
            errx(1, "cannot start a thread");

    int status;
    waitpid(child, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}
