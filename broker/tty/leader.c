#include "broker/tty/leader.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

enum { USER_FD, SLAVE_FD };

static void on_stop(pid_t broker, pid_t command, int number) {
    bool wants_keys = (number == SIGTTIN || number == SIGTTOU) && tcgetpgrp(SLAVE_FD) == getpid();
    sigqueue(broker, LEADER_SIGNAL, (union sigval){.sival_int = wants_keys ? 0 : number});
    if (wants_keys && tcsetpgrp(SLAVE_FD, command) == 0)
        killpg(command, SIGCONT);
}

G_NORETURN static void lead(const RelayEnds *ends, pid_t broker, pid_t command) {
    dup2(ends->user, USER_FD);
    dup2(ends->slave, SLAVE_FD);
    close_range(SLAVE_FD + 1, ~0U, 0);
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    sigaddset(&heard, SIGHUP);

    for (; getppid() == broker; sigwaitinfo(&heard, NULL)) {
        siginfo_t event = {0};
        if (waitid(P_PID, command, &event, WEXITED | WNOHANG | WNOWAIT) < 0 || event.si_pid)
            _exit(0);
        if (waitid(P_PID, command, &event, WSTOPPED | WNOHANG) == 0 && event.si_pid)
            on_stop(broker, command, event.si_status);
    }
    /* The broker was killed. If the terminal is still raw, no shell has taken it back yet. */
    struct termios modes;
    if (tcgetattr(USER_FD, &modes) == 0 && !(modes.c_lflag & ISIG))
        tcsetattr(USER_FD, TCSANOW, &ends->modes);
    _exit(0);
}

bool leader_replaces(const RelayEnds *ends, int fd) {
    struct stat st;
    return fstat(fd, &st) == 0 && S_ISCHR(st.st_mode) && (st.st_rdev == ends->device || st.st_rdev == makedev(5, 0));
}

pid_t leader_fork(const RelayEnds *ends, pid_t broker, const GArray *fds) {
    pid_t leader = getpid(), command;
    if (prctl(PR_SET_PDEATHSIG, SIGHUP) < 0 || setsid() < 0 || ioctl(ends->slave, TIOCSCTTY, 0) < 0 ||
        (command = _Fork()) < 0)
        return -1;
    if (command > 0)
        lead(ends, broker, command);

    if (setpgid(0, 0) < 0 || (!ends->is_shared && tcsetpgrp(ends->slave, getpid()) < 0))
        return -1;
    for (guint i = 0; i < fds->len; i++)
        if (leader_replaces(ends, g_array_index(fds, int, i)) && dup2(ends->slave, g_array_index(fds, int, i)) < 0)
            return -1;
    return leader;
}
