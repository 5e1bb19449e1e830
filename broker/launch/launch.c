#include "broker/launch/launch.h"

#include "broker/kernel/floor.h"
#include "broker/kernel/kernel.h"
#include "broker/kernel/process.h"
#include "broker/trap/filter.h"
#include "broker/tty/leader.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { USUAL_DESCRIPTORS = 256 };

typedef enum { STEP_PROCESS, STEP_FLOOR, STEP_FILTER, STEP_LISTENING, STEP_EXEC } Step;

typedef struct {
    Step step;
    int value; /* the listener, or an errno */
    pid_t pid;
} Report;

/* The kernel no longer uses this limit, a process cannot raise it, and it survives fork and exec. */
static gint64 choose_label(void) {
    gint64 label = (gint64)g_random_int_range(2, G_MAXINT32) << 32 | g_random_int();

    struct rlimit locks;
    if (getrlimit(RLIMIT_LOCKS, &locks) < 0 || locks.rlim_max < (rlim_t)label)
        return 0;
    return label;
}

void launch_prepare(Inheritance *inheritance) {
    /* A closed standard descriptor must not be taken by one of the broker's, and stays closed for the command. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);

    sigemptyset(&inheritance->ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inheritance->ignored, number);
    }
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inheritance->mask);
    signal(SIGCHLD, SIG_DFL);

    inheritance->label = choose_label();
    getrlimit(RLIMIT_NOFILE, &inheritance->files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){inheritance->files.rlim_max, inheritance->files.rlim_max});

    /* Growing the table of descriptors takes milliseconds once it is shared by threads. */
    close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, USUAL_DESCRIPTORS - 1));
}

static void report(int fd, Step step, int value) {
    if (write(fd, &(Report){step, value, getpid()}, sizeof(Report)) < 0 || step != STEP_LISTENING)
        _exit(EXIT_OWN_FAILURE);
}

/* The broker has threads, so only system calls are safe here. */
static void become_command(const Broker *broker, const Inheritance *inheritance, const char *program,
                           char **environment, pid_t parent, int reports) {
    const GArray *kept = broker->inherited;
    if (broker->relay && (parent = leader_fork(relay_ends(broker->relay), parent, kept)) < 0)
        report(reports, STEP_PROCESS, errno);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        report(reports, STEP_PROCESS, errno);
    if (inheritance->label && setrlimit(RLIMIT_LOCKS, &(struct rlimit){inheritance->label, inheritance->label}) < 0)
        report(reports, STEP_PROCESS, errno);
    for (guint i = 0; i < kept->len; i++)
        if (g_array_index(kept, int, i) > STDERR_FILENO)
            fcntl(g_array_index(kept, int, i), F_SETFD, 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&inheritance->ignored, number) > 0 ? SIG_IGN : SIG_DFL);

    if (syscall(SYS_landlock_restrict_self, floor_ruleset(broker->floor), 0) < 0)
        report(reports, STEP_FLOOR, errno);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter_allowlist) < 0)
        report(reports, STEP_FILTER, errno);
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, LISTENER_FLAGS, &filter_traps[floor_lacks(broker->floor)]);
    report(reports, listener < 0 ? STEP_FILTER : STEP_LISTENING, listener < 0 ? errno : (int)listener);

    setrlimit(RLIMIT_NOFILE, &inheritance->files);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    do
        execvpe(program, broker->options->argv, environment);
    while (errno == EINTR);
    report(reports, STEP_EXEC, errno);
}

static bool take_listener(Broker *broker, Child *child, GError **error) {
    static const char *const failures[] = {"cannot prepare the command's process", "cannot apply the Landlock ruleset",
                                           "cannot install the seccomp filter"};
    Report first;
    if (read(child->report, &first, sizeof first) != sizeof first)
        return fail(error, "the command's process died before it was confined");
    errno = first.value;
    if (first.step == STEP_FILTER && errno == EBUSY)
        return fail(error, KERNEL_HAS_LISTENER);
    if (first.step != STEP_LISTENING)
        return fail_errno(error, "%s", failures[first.step]);

    if (broker->relay)
        process_set_leader(child->pid);
    child->pid = first.pid;
    AUTO_FD int process = pidfd_open(child->pid, 0);
    broker->listener = process < 0 ? -1 : pidfd_getfd(process, first.value, 0);
    return broker->listener >= 0 || fail_errno(error, "cannot reach into the command's process (see askfirst doctor)");
}

bool launch(Broker *broker, const Inheritance *inheritance, const char *program, char **environment, Child *child,
            GError **error) {
    int ends[2];
    pid_t parent = getpid();
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || pipe2(ends, O_CLOEXEC) < 0 || (child->pid = _Fork()) < 0)
        return fail_errno(error, "cannot start a process");
    if (child->pid == 0)
        become_command(broker, inheritance, program, environment, parent, ends[1]);
    close(ends[1]);
    child->report = ends[0];
    if (take_listener(broker, child, error))
        return true;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    return false;
}

int launch_exec_error(const Child *child) {
    Report last;
    return read(child->report, &last, sizeof last) == sizeof last ? last.value : 0;
}
