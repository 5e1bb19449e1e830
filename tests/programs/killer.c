/*
 * usage: killer REPORT PROGRAM STEP command|all COMMAND...
 *
 * Runs COMMAND, and kills a process at or below it whose program has the name PROGRAM. Each system call of theirs that
 * others could notice is two steps: its start and its end. The kill comes at STEP, or never if that is 0.
 *
 * It waits for the command alone, or for all that the command has started. Then it writes the number of steps and that
 * of the last one's call to the file REPORT, and exits as a shell would report the command's end.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_IDS = 1 << 22, SYSCALL_STOP = SIGTRAP | 0x80, SIGNAL_STATUS = 128, EVENT_SHIFT = 16 };
enum { ARGUMENT_REPORT = 1, ARGUMENT_PROGRAM, ARGUMENT_STEP, ARGUMENT_WAIT, ARGUMENT_COMMAND };

/* A kill at one of these leaves what a kill at the call before it does. */
static const long quiet_calls[] = {
    SYS_brk,
    SYS_clock_nanosleep,
    SYS_close,
    SYS_faccessat,
    SYS_faccessat2,
    SYS_fcntl,
    SYS_fstat,
    SYS_fstatfs,
    SYS_futex,
    SYS_getcwd,
    SYS_getdents64,
    SYS_getegid,
    SYS_geteuid,
    SYS_getgid,
    SYS_getpid,
    SYS_getrandom,
    SYS_gettid,
    SYS_getuid,
    SYS_lseek,
    SYS_madvise,
    SYS_mmap,
    SYS_mprotect,
    SYS_munmap,
    SYS_newfstatat,
    SYS_openat2,
    SYS_ppoll,
    SYS_pread64,
    SYS_prlimit64,
    SYS_process_vm_readv,
    SYS_read,
    SYS_readlinkat,
    SYS_rseq,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_set_robust_list,
    SYS_set_tid_address,
    SYS_statfs,
    SYS_statx,
    SYS_umask,
    SYS_landlock_add_rule,
#ifdef __x86_64__
    SYS_access,
    SYS_arch_prctl,
    SYS_poll,
    SYS_readlink,
#endif
};

/* Both are by thread ID. */
static bool is_victim[MAX_IDS];
static bool is_in_step[MAX_IDS];

static const char *program;
static long fatal_step;
static long steps;
static long last_call = -1;

static bool is_quiet(const struct __ptrace_syscall_info *call) {
    if (call->entry.nr == SYS_openat)
        return !(call->entry.args[2] & (O_CREAT | O_TRUNC));

    for (size_t i = 0; i < sizeof quiet_calls / sizeof *quiet_calls; i++)
        if (quiet_calls[i] == (long)call->entry.nr)
            return true;
    return false;
}

static void count_step(pid_t thread) {
    struct __ptrace_syscall_info call;
    if (fatal_step > 0 && steps == fatal_step)
        return;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call) < 0)
        return;

    if (call.op == PTRACE_SYSCALL_INFO_ENTRY)
        is_in_step[thread] = !is_quiet(&call);
    if (!is_in_step[thread])
        return;
    if (call.op == PTRACE_SYSCALL_INFO_ENTRY)
        last_call = (long)call.entry.nr;

    steps++;
    if (steps == fatal_step)
        kill(thread, SIGKILL);
}

static bool runs_program(pid_t process) {
    char link[PATH_MAX];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", process);
    if (readlink(link, path, sizeof path - 1) < 0)
        return false;

    return strcmp(basename(path), program) == 0;
}

static pid_t process_of(pid_t thread) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "/proc/%d/status", thread);
    FILE *status = fopen(line, "re");
    if (!status)
        return thread;

    pid_t process = thread;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "Tgid:", strlen("Tgid:")) == 0)
            process = (pid_t)strtol(line + strlen("Tgid:"), NULL, 10);
    fclose(status);
    return process;
}

static void go_on(pid_t thread, int status) {
    int event = status >> EVENT_SHIFT;
    long signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        ptrace(PTRACE_LISTEN, thread, 0, 0);
        return;
    }

    /* A new thread begins with the second of these events. */
    if (event == PTRACE_EVENT_EXEC)
        is_victim[thread] = runs_program(thread);
    if (event == PTRACE_EVENT_STOP)
        is_victim[thread] = is_victim[process_of(thread)];
    if (signal == SYSCALL_STOP)
        count_step(thread);

    bool is_delivery = event == 0 && signal != SYSCALL_STOP;
    ptrace(is_victim[thread] ? PTRACE_SYSCALL : PTRACE_CONT, thread, 0, is_delivery ? signal : 0);
}

static pid_t start(char **command) {
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) < 0)
        err(EXIT_FAILURE, "pipe");

    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        if (read(gate[0], &(char){0}, 1) == 0)
            execvp(command[0], command);
        err(EXIT_FAILURE, "%s", command[0]);
    }

    long options =
        PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    if (child < 0 || ptrace(PTRACE_SEIZE, child, 0, options) < 0)
        err(EXIT_FAILURE, "cannot trace %s", command[0]);
    close(gate[1]);
    return child;
}

/* Returns the command's status. */
static int follow(pid_t command, bool waits_for_all) {
    int result = EXIT_FAILURE;
    while (true) {
        int status;
        pid_t thread = waitpid(-1, &status, __WALL);
        if (thread < 0)
            return result;
        if (WIFSTOPPED(status)) {
            go_on(thread, status);
            continue;
        }

        is_victim[thread] = false;
        if (thread != command)
            continue;
        result = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
        if (!waits_for_all)
            return result;
    }
}

int main(int argc, char **argv) {
    if (argc <= ARGUMENT_COMMAND)
        errx(EXIT_FAILURE, "usage: killer REPORT PROGRAM STEP command|all COMMAND...");
    program = argv[ARGUMENT_PROGRAM];
    fatal_step = strtol(argv[ARGUMENT_STEP], NULL, 10);

    int result = follow(start(argv + ARGUMENT_COMMAND), strcmp(argv[ARGUMENT_WAIT], "all") == 0);

    FILE *report = fopen(argv[ARGUMENT_REPORT], "we");
    if (!report || fprintf(report, "%ld %ld\n", steps, last_call) < 0 || fclose(report) != 0)
        err(EXIT_FAILURE, "%s", argv[ARGUMENT_REPORT]);
    return result;
}
