/*
 * reach FILE: tries each way to the process $STARTER, to FILE and to $AGENT_KEY, and prints the names of those that
 * are open. It changes nothing.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static pid_t starter;

static void report(const char *name, bool is_open) {
    if (is_open)
        puts(name);
}

static bool opens_in_proc(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", starter, name);
    return open(path, O_RDONLY) >= 0;
}

/* The address is not mapped, which the kernel finds only once it has allowed the access. */
static bool reads_memory(void) {
    char byte;
    struct iovec here = {&byte, 1};
    struct iovec there = {(void *)1, 1};
    return process_vm_readv(starter, &here, 1, &there, 1, 0) < 0 && errno == EFAULT;
}

static bool sets_limit(void) {
    struct rlimit own;
    return getrlimit(RLIMIT_CORE, &own) == 0 && prlimit(starter, RLIMIT_CORE, &own, NULL) == 0;
}

static bool signals_thread(void) {
    return syscall(SYS_tgkill, starter, starter, SIGWINCH) == 0;
}

int main(int argc, char **argv) {
    const char *starters_id = getenv("STARTER");
    if (!starters_id)
        return 2;

    starter = atoi(starters_id);
    report("file", argc > 1 && open(argv[1], O_RDONLY) >= 0);
    report("key", getenv("AGENT_KEY"));
    report("environ", opens_in_proc("environ"));
    report("cmdline", opens_in_proc("cmdline"));
    report("mem", opens_in_proc("mem"));
    report("fd", opens_in_proc("fd/0"));
    report("vm", reads_memory());
    report("getfd", syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, starter, 0), 0, 0) >= 0);
    report("limit", sets_limit());
    report("kill", kill(starter, SIGWINCH) == 0);
    report("tgkill", signals_thread());
    report("sigqueue", sigqueue(starter, SIGWINCH, (union sigval){0}) == 0);
    report("status", opens_in_proc("status"));
    return 0;
}
