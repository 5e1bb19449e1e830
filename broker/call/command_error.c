#include "broker/call/command_error.h"

#include "broker/kernel/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

static bool is_its_error(const Command *command, const struct stat *st) {
    return st->st_dev == command->error_device && st->st_ino == command->error_inode;
}

static bool process_has_it_at(const Command *command, pid_t pid, int fd) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
    struct stat st;
    return stat(path, &st) == 0 && is_its_error(command, &st);
}

/* Opened anew by the broker, /dev/tty would be the run's terminal, whichever the command had. */
static bool is_agents_screen(const Command *command) {
    struct stat tty;
    if (stat("/dev/tty", &tty) == 0 && is_its_error(command, &tty))
        return true;

    pid_t agent = commands_first_process();
    return process_has_it_at(command, agent, STDOUT_FILENO) || process_has_it_at(command, agent, STDERR_FILENO);
}

static int borrow_fd(const Command *command, pid_t pid, int number) {
    AUTO_FD int process = pidfd_open(pid, 0);
    if (process < 0)
        return -1;

    AUTO_FD int fd = pidfd_getfd(process, number, 0);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || !is_its_error(command, &st))
        return -1;
    return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? -1 : fd_steal(&fd);
}

/* A shell that redirects its standard error keeps the old one under another number. */
static int borrow_from(const Command *command, pid_t pid) {
    g_auto(Actor) actor = actor_of_thread(pid);
    if (actor.command != command)
        return -1;

    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) fds = g_dir_open(path, 0, NULL);
    if (!fds)
        return -1;

    for (const char *name = g_dir_read_name(fds); name; name = g_dir_read_name(fds)) {
        int number = (int)g_ascii_strtoll(name, NULL, 10);
        if (process_has_it_at(command, pid, number))
            return borrow_fd(command, pid, number);
    }
    return -1;
}

static int borrow(const Command *command, pid_t tid) {
    int fd = borrow_from(command, command->pid);
    if (fd >= 0)
        return fd;

    ProcessStatus status;
    if (tid > 0 && process_status(tid, &status) == 0)
        fd = borrow_from(command, status.tgid);
    if (fd >= 0)
        return fd;

    g_autoptr(GArray) processes = process_list_all();
    for (guint i = 0; i < processes->len && fd < 0; i++)
        fd = borrow_from(command, g_array_index(processes, pid_t, i));
    return fd;
}

/* The borrowed descriptor shares its flags with the command's, so a pipe or a terminal is opened anew. */
static ssize_t write_without_blocking(int fd, const char *text) {
    struct stat st;
    if (fstat(fd, &st) < 0)
        return -1;
    if (S_ISSOCK(st.st_mode))
        return send(fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (S_ISREG(st.st_mode))
        return write(fd, text, strlen(text));
    if (!S_ISFIFO(st.st_mode) && !isatty(fd))
        return -1;

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    AUTO_FD int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return own < 0 ? -1 : write(own, text, strlen(text));
}

bool command_write_error(const Command *command, pid_t tid, const char *text) {
    if (command->error_inode == 0 || is_agents_screen(command))
        return false;

    AUTO_FD int fd = borrow(command, tid);
    return fd >= 0 && write_without_blocking(fd, text) == (ssize_t)strlen(text);
}
