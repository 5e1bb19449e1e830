#include "broker/kernel/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 4096, WALK_ATTEMPTS = 4, RUN_FILTERS = 2, MAX_PARENTS = 16 };

static int read_entry(pid_t tid, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (length < 0)
        return errno == ENOENT ? -ESRCH : -errno;
    text[length] = '\0';
    return 0;
}

/* The kernel escapes newlines in a process's name, so a label cannot be forged. */
static guint64 field(const char *text, const char *label, int base) {
    const char *line = strstr(text, label);
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

int process_status(pid_t tid, ProcessStatus *status) {
    char text[16384];
    int r = read_entry(tid, "status", text, sizeof text);
    if (r < 0)
        return r;
    const char *state = strstr(text, "\nState:\t");
    *status = (ProcessStatus){
        .state = (char)(state ? state[strlen("\nState:\t")] : '?'),
        .tgid = (pid_t)field(text, "\nTgid:", 10),
        .parent = (pid_t)field(text, "\nPPid:", 10),
        .group = (pid_t)field(text, "\nNSpgid:", 10),
        .umask = (mode_t)field(text, "\nUmask:", 8),
        .filters = (int)field(text, "\nSeccomp_filters:", 10),
        .pending = (field(text, "\nSigPnd:", 16) | field(text, "\nShdPnd:", 16)) & ~field(text, "\nSigBlk:", 16),
    };
    return 0;
}

dev_t process_terminal(pid_t tid) {
    char text[1024];
    const char *at = read_entry(tid, "stat", text, sizeof text) < 0 ? NULL : strrchr(text, ')');
    for (int skipped = 0; at && skipped < 5; skipped++)
        at = strchr(at + 1, ' ');
    return at ? (guint32)strtol(at, NULL, 10) : 0;
}

/* A daemon or a browser that the broker started is its child too, but lacks the run's filters. */
static bool is_filtered(const ProcessStatus *child) {
    static gsize least;
    if (g_once_init_enter(&least)) {
        ProcessStatus own;
        g_once_init_leave(&least, process_status(getpid(), &own) < 0 ? G_MAXINT : own.filters + RUN_FILTERS);
    }
    return (gsize)child->filters >= least;
}

static pid_t leader = -1;

void process_set_leader(pid_t pid) {
    leader = pid;
}

int process_is_member(pid_t tid) {
    pid_t broker = getpid();
    for (int attempt = 0; attempt < WALK_ATTEMPTS; attempt++) { /* An ancestor may exit under the walk. */
        ProcessStatus status;
        if (process_status(tid, &status) < 0)
            return -ESRCH;
        for (int depth = 0; depth < MAX_DEPTH; depth++) {
            if (!is_filtered(&status) || status.parent == 0)
                return 0;
            if (status.parent == broker || status.parent == leader)
                return 1;
            if (process_status(status.parent, &status) < 0)
                break;
        }
    }
    return 0;
}

GStrv process_parents(pid_t tid) {
    g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
    ProcessStatus status = {.parent = tid};
    for (int depth = 0; depth < MAX_PARENTS; depth++) {
        if (process_status(status.parent, &status) < 0 || status.parent == getpid())
            break;
        g_autofree char *link = g_strdup_printf("/proc/%d/exe", status.parent);
        g_autofree char *program = g_file_read_link(link, NULL);
        if (!program)
            break;
        g_strv_builder_add(programs, program);
    }
    return g_strv_builder_end(programs);
}

int process_signal_members(pid_t group, int signal) {
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    int count = 0;
    for (const char *name; all && (name = g_dir_read_name(all));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0 && (!group || getpgid(pid) == group) && process_is_member(pid) > 0)
            count += kill(pid, signal) == 0;
    }
    return count;
}

pid_t process_of_path(const char *path) {
    return g_str_has_prefix(path, "/proc/") ? (pid_t)strtol(path + strlen("/proc/"), NULL, 10) : 0;
}
