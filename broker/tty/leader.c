#include "broker/tty/leader.h"

#include <linux/major.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

/* The only descriptors that the leader keeps. */
enum { USER_FD, SLAVE_FD };

/* The device of /dev/tty. */
#define CONTROLLING_TERMINAL makedev(TTYAUX_MAJOR, 0)

static bool tell_broker(pid_t broker, int value) {
    return sigqueue(broker, LEADER_SIGNAL, (union sigval){.sival_int = value}) == 0;
}

/*
 * In a pipeline the command starts in the background of its own terminal, so the kernel stops it when it first uses
 * that. This is how the broker learns that the run wants the keyboard. Any other stop is a real one.
 */
static void on_command_stopped(pid_t broker, pid_t command, int number) {
    bool is_for_terminal = number == SIGTTIN || number == SIGTTOU;
    if (!is_for_terminal || tcgetpgrp(SLAVE_FD) != getpid()) {
        tell_broker(broker, number);
        return;
    }

    tell_broker(broker, LEADER_WANTS_KEYS);
    if (tcsetpgrp(SLAVE_FD, command) == 0)
        killpg(command, SIGCONT);
}

/* The command is not reaped here. When the leader exits, the broker inherits it and collects its status. */
static bool has_ended(pid_t command) {
    siginfo_t event = {0};
    if (waitid(P_PID, command, &event, WEXITED | WNOHANG | WNOWAIT) < 0)
        return true;
    return event.si_pid != 0;
}

/* The signal that has stopped the command since the last call, or 0. */
static int take_stop_signal(pid_t command) {
    siginfo_t event = {0};
    if (waitid(P_PID, command, &event, WSTOPPED | WNOHANG) < 0)
        return 0;
    if (event.si_pid == 0)
        return 0;
    return event.si_status;
}

/* For a broker that was killed. A terminal that is no longer raw has been taken back by a shell, and is left alone. */
static void restore_user_terminal(const RelayEnds *ends) {
    struct termios modes;
    if (tcgetattr(USER_FD, &modes) < 0)
        return;

    if (!(modes.c_lflag & ISIG))
        tcsetattr(USER_FD, TCSANOW, &ends->modes);
}

/* SIGHUP comes when the broker dies. The leader has inherited the broker's mask, which blocks all of these. */
static int wait_for_signal(void) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGHUP);
    sigaddset(&awaited, LEADER_SIGNAL);
    return sigwaitinfo(&awaited, NULL);
}

/*
 * A broker that is being killed closes its descriptors while it is still the parent, and that can end the command. So
 * only an answer shows that the broker is alive to restore the terminal itself.
 */
static bool broker_answers(pid_t broker) {
    if (!tell_broker(broker, LEADER_IS_DONE))
        return getppid() == broker;

    while (getppid() == broker)
        if (wait_for_signal() == LEADER_SIGNAL)
            return true;
    return false;
}

G_NORETURN static void run_leader(const RelayEnds *ends, pid_t broker, pid_t command) {
    dup2(ends->user, USER_FD);
    dup2(ends->slave, SLAVE_FD);
    close_range(SLAVE_FD + 1, ~0U, 0);

    while (getppid() == broker && !has_ended(command)) {
        int number = take_stop_signal(command);
        if (number != 0)
            on_command_stopped(broker, command, number);

        wait_for_signal();
    }

    bool is_broker_alive = getppid() == broker && broker_answers(broker);
    if (!is_broker_alive)
        restore_user_terminal(ends);
    _exit(0);
}

bool leader_replaces(const RelayEnds *ends, int fd) {
    struct stat st;
    if (fstat(fd, &st) < 0)
        return false;
    if (!S_ISCHR(st.st_mode))
        return false;

    return st.st_rdev == ends->device || st.st_rdev == CONTROLLING_TERMINAL;
}

static bool start_session(const RelayEnds *ends) {
    if (prctl(PR_SET_PDEATHSIG, SIGHUP) < 0)
        return false;
    if (setsid() < 0)
        return false;

    return ioctl(ends->slave, TIOCSCTTY, 0) == 0;
}

/* Makes the calling process a job on the run's terminal, as a shell would. */
static bool start_job(const RelayEnds *ends) {
    if (setpgid(0, 0) < 0)
        return false;
    if (ends->is_shared)
        return true;

    return tcsetpgrp(ends->slave, getpid()) == 0;
}

static bool replace_user_terminal(const RelayEnds *ends, const GArray *fds) {
    for (guint i = 0; i < fds->len; i++) {
        int fd = g_array_index(fds, int, i);
        if (!leader_replaces(ends, fd))
            continue;
        if (dup2(ends->slave, fd) < 0)
            return false;
    }
    return true;
}

pid_t leader_fork(const RelayEnds *ends, pid_t broker, const GArray *fds) {
    pid_t leader = getpid();
    if (!start_session(ends))
        return -1;

    pid_t command = _Fork();
    if (command < 0)
        return -1;
    if (command > 0)
        run_leader(ends, broker, command);

    if (!start_job(ends))
        return -1;
    if (!replace_user_terminal(ends, fds))
        return -1;

    return leader;
}
