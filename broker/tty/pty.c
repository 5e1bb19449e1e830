#include "broker/tty/pty.h"

#include "broker/kernel/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { REDRAW_MS = 150 };

static bool is_pipe(int fd) {
    struct stat st;
    if (fstat(fd, &st) < 0)
        return false;
    return S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode);
}

static bool is_in_pipeline(void) {
    bool reads_terminal = tcgetpgrp(STDIN_FILENO) >= 0;
    return !reads_terminal || is_pipe(STDOUT_FILENO);
}

static void copy_modes(Pty *pty) {
    /* In the background the user's terminal has the shell's modes, so the run's keeps its defaults. */
    int source = pty_is_foreground(pty) ? pty->ends.user : pty->master;
    tcgetattr(source, &pty->ends.modes);

    /* A shared terminal goes on turning newlines, for the rest of the pipeline, so the run's must not do it too. */
    struct termios modes = pty->ends.modes;
    if (pty->ends.is_shared)
        modes.c_oflag &= ~OPOST;
    tcsetattr(pty->master, TCSANOW, &modes);
}

bool pty_open(Pty *pty) {
    AUTO_FD int user = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (user < 0)
        return false;

    AUTO_FD int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (master < 0)
        return false;
    if (unlockpt(master) < 0)
        return false;

    int slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (slave < 0)
        return false;

    *pty = (Pty){.master = fd_steal(&master)};
    pty->ends.user = fd_steal(&user);
    pty->ends.slave = slave;
    pty->ends.device = process_terminal(getpid());
    pty->ends.is_shared = is_in_pipeline();

    copy_modes(pty);
    pty_copy_size(pty);
    return true;
}

/* Queues and timers still have the master's number, so no other file may get it. */
void pty_hang_up(Pty *pty) {
    dup3(pty->ends.user, pty->master, O_CLOEXEC);
}

bool pty_is_foreground(const Pty *pty) {
    return tcgetpgrp(pty->ends.user) == getpgrp();
}

static void enter_raw(Pty *pty) {
    if (tcgetattr(pty->ends.user, &pty->modes_before_raw) < 0)
        return;

    struct termios modes = pty->modes_before_raw;
    cfmakeraw(&modes);
    if (pty->ends.is_shared)
        modes.c_oflag = pty->modes_before_raw.c_oflag;

    tcsetattr(pty->ends.user, TCSADRAIN, &modes);
    pty->is_raw = true;
}

static void leave_raw(Pty *pty) {
    tcsetattr(pty->ends.user, TCSADRAIN, &pty->modes_before_raw);
    pty->is_raw = false;
}

void pty_set_raw(Pty *pty, bool is_raw) {
    if (is_raw == pty->is_raw)
        return;

    if (is_raw)
        enter_raw(pty);
    else
        leave_raw(pty);
}

struct winsize pty_user_size(const Pty *pty) {
    struct winsize size = {0};
    ioctl(pty->ends.user, TIOCGWINSZ, &size);
    return size;
}

void pty_copy_size(Pty *pty) {
    struct winsize size = pty_user_size(pty);
    ioctl(pty->master, TIOCSWINSZ, &size);
}

static void restore_size(gpointer pty) {
    pty_copy_size(pty);
}

/* Many programs ignore SIGWINCH unless the size really differs, so the run's terminal shrinks for a moment. */
void pty_redraw(Pty *pty) {
    struct winsize size = pty_user_size(pty);
    if (size.ws_row > 1)
        size.ws_row--;
    if (size.ws_col > 1)
        size.ws_col--;

    ioctl(pty->master, TIOCSWINSZ, &size);
    g_timeout_add_once(REDRAW_MS, restore_size, pty);
}

int pty_signal_of_key(const Pty *pty, char key) {
    if ((cc_t)key == _POSIX_VDISABLE)
        return 0;

    struct termios modes;
    if (tcgetattr(pty->master, &modes) < 0)
        return 0;

    if ((cc_t)key == modes.c_cc[VINTR])
        return SIGINT;
    if ((cc_t)key == modes.c_cc[VQUIT])
        return SIGQUIT;
    if ((cc_t)key == modes.c_cc[VSUSP])
        return SIGTSTP;
    return 0;
}
