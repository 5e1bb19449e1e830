#include "broker/launch/launch.h"

#include "broker/call/commands.h"
#include "broker/kernel/kernel.h"
#include "broker/kernel/process.h"
#include "broker/trap/filter.h"
#include "broker/tty/leader.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { USUAL_DESCRIPTORS = 256 };

typedef enum { STEP_PROCESS, STEP_FLOOR, STEP_FILTER, STEP_LISTENING, STEP_EXEC } Step;

/* What the child tells the broker: that it is listening, or which step has failed. */
typedef struct {
    Step step;
    int value; /* the listener, or an errno */
    pid_t pid;
} ChildReport;

/* A closed standard descriptor must not be taken by one of the broker's. It stays closed for the command. */
static bool fill_standard_descriptors(GError **error) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        bool is_closed = fcntl(fd, F_GETFD) < 0;
        if (is_closed && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return fail_errno(error, "cannot open /dev/null");
    }
    return true;
}

/* The broker takes its signals from a signalfd, so all its threads block them. */
static void take_over_signals(Inheritance *inheritance) {
    sigemptyset(&inheritance->ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inheritance->ignored, number);
    }

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inheritance->blocked);
    signal(SIGCHLD, SIG_DFL);
}

bool launch_prepare(Inheritance *inheritance, GError **error) {
    if (!fill_standard_descriptors(error))
        return false;
    take_over_signals(inheritance);

    /* If the limit cannot be raised, the broker only runs out of descriptors sooner, and calls then fail. */
    if (getrlimit(RLIMIT_NOFILE, &inheritance->files) < 0)
        return fail_errno(error, "cannot read the limit on open files");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){inheritance->files.rlim_max, inheritance->files.rlim_max});

    /* Growing the table of descriptors takes milliseconds once it is shared by threads. */
    close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, USUAL_DESCRIPTORS - 1));
    return true;
}

/* The kernel no longer uses this limit, a process cannot raise it, and it survives fork and exec. */
gint64 launch_choose_label(void) {
    gint64 label = (gint64)g_random_int_range(2, G_MAXINT32) << 32 | LABEL_AGENT;

    struct rlimit locks;
    if (getrlimit(RLIMIT_LOCKS, &locks) < 0 || locks.rlim_max < (rlim_t)label)
        return 0;
    return label;
}

/* The child. The broker has threads, so from here to the exec only system calls are safe. */

static bool send_report(int reports, Step step, int value) {
    ChildReport report = {step, value, getpid()};
    return write(reports, &report, sizeof report) == sizeof report;
}

G_NORETURN static void give_up(int reports, Step step) {
    send_report(reports, step, errno);
    _exit(EXIT_OWN_FAILURE);
}

static bool keep_only_inherited_fds(const GArray *fds) {
    if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return false;

    for (guint i = 0; i < fds->len; i++) {
        int fd = g_array_index(fds, int, i);
        if (fd > STDERR_FILENO && fcntl(fd, F_SETFD, 0) < 0)
            return false;
    }
    return true;
}

static bool prepare_process(const Launch *launch, pid_t broker) {
    const Streams *streams = launch->streams;
    pid_t parent = streams->relay ? leader_fork(relay_ends(streams->relay), broker, streams->fds) : broker;
    if (parent < 0)
        return false;

    /* The command dies with its parent, which may have died already. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        return false;

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return false;
    if (launch->label && setrlimit(RLIMIT_LOCKS, &(struct rlimit){launch->label, launch->label}) < 0)
        return false;

    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&launch->inheritance->ignored, number) > 0 ? SIG_IGN : SIG_DFL);
    return keep_only_inherited_fds(streams->fds);
}

/* Returns the listener, or -1. */
static int install_filters(const Floor *floor) {
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter_allowlist) < 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, LISTENER_FLAGS, &filter_traps[floor_lacks(floor)]);
}

G_NORETURN static void become_command(const Launch *launch, pid_t broker, int reports) {
    if (!prepare_process(launch, broker))
        give_up(reports, STEP_PROCESS);
    if (syscall(SYS_landlock_restrict_self, floor_ruleset(launch->floor), 0) < 0)
        give_up(reports, STEP_FLOOR);

    int listener = install_filters(launch->floor);
    if (listener < 0)
        give_up(reports, STEP_FILTER);
    if (!send_report(reports, STEP_LISTENING, listener))
        _exit(EXIT_OWN_FAILURE);

    setrlimit(RLIMIT_NOFILE, &launch->inheritance->files);
    sigprocmask(SIG_SETMASK, &launch->inheritance->blocked, NULL);

    /* A signal can interrupt the exec before a worker has received it. */
    do
        execvpe(launch->program, launch->argv, launch->environment);
    while (errno == EINTR);
    give_up(reports, STEP_EXEC);
}

/* The broker */

static bool check_report(const ChildReport *report, GError **error) {
    static const char *const failures[] = {
        [STEP_PROCESS] = "cannot prepare the command's process",
        [STEP_FLOOR] = "cannot apply the Landlock ruleset",
        [STEP_FILTER] = "cannot install the seccomp filter",
    };

    if (report->step >= STEP_LISTENING)
        return true;
    if (report->step == STEP_FILTER && report->value == EBUSY)
        return fail(error, KERNEL_HAS_LISTENER);
    return fail(error, "%s: %s", failures[report->step], g_strerror(report->value));
}

static bool take_listener(const Launch *launch, Child *child, GError **error) {
    ChildReport report;
    if (read(child->reports, &report, sizeof report) != sizeof report)
        return fail(error, "the command's process died before it was confined");
    if (!check_report(&report, error))
        return false;

    /* With a relay, the broker's own child is the session's leader, and the command is that one's child. */
    if (launch->streams->relay)
        process_set_leader(child->pid);
    child->pid = report.pid;

    AUTO_FD int process = pidfd_open(child->pid, 0);
    child->listener = process < 0 ? -1 : pidfd_getfd(process, report.value, 0);
    if (child->listener < 0)
        return fail_errno(error, "cannot reach into the command's process (see askfirst doctor)");
    return true;
}

bool launch_begin(const Launch *launch, Child *child, GError **error) {
    /* An orphan of the run has to stay the broker's descendant, or its memory could not be read. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno(error, "cannot become the parent of the run's orphans");

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start a process");

    pid_t broker = getpid();
    child->pid = _Fork();
    if (child->pid < 0)
        return fail_errno(error, "cannot start a process");
    if (child->pid == 0)
        become_command(launch, broker, ends[1]);

    close(ends[1]);
    child->reports = ends[0];
    return true;
}

bool launch_finish(const Launch *launch, Child *child, GError **error) {
    if (take_listener(launch, child, error))
        return true;

    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    return false;
}

int launch_exec_error(const Child *child) {
    ChildReport report;
    if (read(child->reports, &report, sizeof report) != sizeof report)
        return 0;
    return report.value;
}
