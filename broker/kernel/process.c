#include "broker/kernel/process.h"

#include "shim/mark.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 4096,  /* of the tree of a run's processes */
    WALK_ATTEMPTS = 4, /* An ancestor may exit during a walk up that tree. */
    RUN_FILTERS = 2,   /* the allowlist and the traps */
    MAX_PARENTS = 16,  /* that a request names */
};

/* The fields of /proc/TID/stat, counted from the end of the name. */
enum {
    FIELD_TERMINAL = 5,
    FIELD_CHILDRENS_USER_TIME = 14,
    FIELD_CHILDRENS_SYSTEM_TIME = 15,
    FIELD_THREADS = 18,
    FIELD_START = 20,
};

#define STATE_LABEL "\nState:\t"

int process_read_file(pid_t tid, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? -ESRCH : negative_errno(fd);

    ssize_t length = read(fd, text, size - 1);
    if (length < 0)
        return errno == ENOENT ? -ESRCH : negative_errno(length);

    text[length] = '\0';
    return 0;
}

/* A label starts with a newline. The kernel escapes newlines in a process's name, so a label cannot be forged. */
static guint64 status_number(const char *text, const char *label, int base) {
    const char *line = strstr(text, label);
    if (!line)
        return 0;
    return strtoull(line + strlen(label), NULL, base);
}

static char status_state(const char *text) {
    const char *line = strstr(text, STATE_LABEL);
    if (!line)
        return '?';
    return line[strlen(STATE_LABEL)];
}

int process_status(pid_t tid, ProcessStatus *status) {
    char text[16384];
    int result = process_read_file(tid, "status", text, sizeof text);
    if (result < 0)
        return result;

    guint64 for_thread = status_number(text, "\nSigPnd:", 16);
    guint64 for_process = status_number(text, "\nShdPnd:", 16);
    guint64 blocked = status_number(text, "\nSigBlk:", 16);
    *status = (ProcessStatus){
        .state = status_state(text),
        .tgid = (pid_t)status_number(text, "\nTgid:", 10),
        .parent = (pid_t)status_number(text, "\nPPid:", 10),
        .group = (pid_t)status_number(text, "\nNSpgid:", 10),
        .umask = (mode_t)status_number(text, "\nUmask:", 8),
        .filters = (int)status_number(text, "\nSeccomp_filters:", 10),
        .pending = (for_thread | for_process) & ~blocked,
    };
    return 0;
}

static guint64 stat_number(const char *text, int number) {
    /* The name is in parentheses, and may itself hold spaces and parentheses. */
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < number; i++)
        field = strchr(field + 1, ' ');

    return field ? strtoull(field, NULL, 10) : 0;
}

dev_t process_terminal(pid_t tid) {
    char text[1024];
    if (process_read_file(tid, "stat", text, sizeof text) < 0)
        return 0;
    return (guint32)stat_number(text, FIELD_TERMINAL);
}

int process_times(pid_t pid, ProcessTimes *times) {
    char text[1024];
    int result = process_read_file(pid, "stat", text, sizeof text);
    if (result < 0)
        return result;

    guint64 ticks = stat_number(text, FIELD_CHILDRENS_USER_TIME) + stat_number(text, FIELD_CHILDRENS_SYSTEM_TIME);
    *times = (ProcessTimes){
        .started = stat_number(text, FIELD_START),
        .of_children = (GTimeSpan)ticks * G_TIME_SPAN_SECOND / sysconf(_SC_CLK_TCK),
        .threads = (guint)stat_number(text, FIELD_THREADS),
    };
    return 0;
}

int process_run_filters(pid_t broker) {
    ProcessStatus status;
    if (process_status(broker, &status) < 0)
        return G_MAXINT;
    return status.filters + RUN_FILTERS;
}

/* A daemon or a browser that the broker started is its child too, but lacks the run's filters. */
static bool has_run_filters(const ProcessStatus *status) {
    static gsize run_filters;
    if (g_once_init_enter(&run_filters))
        g_once_init_leave(&run_filters, process_run_filters(getpid()));

    return (gsize)status->filters >= run_filters;
}

static pid_t leader = -1;

void process_set_leader(pid_t pid) {
    leader = pid;
}

typedef enum { ANCESTRY_INSIDE, ANCESTRY_OUTSIDE, ANCESTRY_UNKNOWN } Ancestry;

/* A process is inside the run if its parents lead to the broker, and all of them have the run's filters. */
static Ancestry trace_ancestry(ProcessStatus status, pid_t broker) {
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        if (!has_run_filters(&status) || status.parent == 0)
            return ANCESTRY_OUTSIDE;
        if (status.parent == broker || status.parent == leader)
            return ANCESTRY_INSIDE;
        if (process_status(status.parent, &status) < 0)
            return ANCESTRY_UNKNOWN;
    }
    return ANCESTRY_UNKNOWN;
}

int process_is_member(pid_t tid) {
    pid_t broker = getpid();
    for (int attempt = 0; attempt < WALK_ATTEMPTS; attempt++) {
        ProcessStatus status;
        if (process_status(tid, &status) < 0)
            return -ESRCH;

        Ancestry ancestry = trace_ancestry(status, broker);
        if (ancestry != ANCESTRY_UNKNOWN)
            return ancestry == ANCESTRY_INSIDE;
    }
    return 0;
}

char *process_program(pid_t tid) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", tid);
    g_autofree char *text = g_file_read_link(link, NULL);

    char program[IMAGE_LINK_SIZE];
    if (text && image_link_to_program(text, program))
        return g_strdup(program);
    return g_steal_pointer(&text);
}

GStrv process_parents(pid_t tid) {
    g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
    pid_t child = tid;
    for (int depth = 0; depth < MAX_PARENTS; depth++) {
        ProcessStatus status;
        if (process_status(child, &status) < 0)
            break;
        if (status.parent == getpid())
            break;

        g_autofree char *program = process_program(status.parent);
        if (!program)
            break;
        g_strv_builder_add(programs, program);
        child = status.parent;
    }
    return g_strv_builder_end(programs);
}

GArray *process_list_all(void) {
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    if (!proc)
        return processes;

    for (const char *name = g_dir_read_name(proc); name; name = g_dir_read_name(proc)) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0)
            g_array_append_val(processes, pid);
    }
    return processes;
}

/* The run's processes, in one process group or (0) in all, as an array of pid_t. */
static GArray *list_members(pid_t group) {
    GArray *members = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GArray) processes = process_list_all();
    for (guint i = 0; i < processes->len; i++) {
        pid_t pid = g_array_index(processes, pid_t, i);
        if (group != 0 && getpgid(pid) != group)
            continue;
        if (process_is_member(pid) > 0)
            g_array_append_val(members, pid);
    }
    return members;
}

int process_signal_some(pid_t group, int signal, ProcessTest *test, const void *data) {
    g_autoptr(GArray) members = list_members(group);
    int count = 0;
    for (guint i = 0; i < members->len; i++) {
        /* The listing took a while, in which an outsider could have got the number. */
        pid_t pid = g_array_index(members, pid_t, i);
        if (test && !test(pid, data))
            continue;
        if (process_is_member(pid) > 0 && kill(pid, signal) == 0)
            count++;
    }
    return count;
}

char *process_any_program(void) {
    g_autoptr(GArray) members = list_members(0);
    for (guint i = 0; i < members->len; i++) {
        char *program = process_program(g_array_index(members, pid_t, i));
        if (program)
            return program;
    }
    return NULL;
}

pid_t process_of_path(const char *path) {
    if (!g_str_has_prefix(path, "/proc/"))
        return 0;
    return (pid_t)strtol(path + strlen("/proc/"), NULL, 10);
}

GStrv process_strings(pid_t tid, const char *file) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", tid, file);
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    if (!g_file_get_contents(path, &text, &size, NULL))
        return g_strv_builder_end(strings);

    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(strings, text + at);
    return g_strv_builder_end(strings);
}

GStrv process_arguments(pid_t tid) {
    g_auto(GStrv) all = process_strings(tid, "cmdline");
    return g_strdupv(all[0] ? all + 1 : all);
}
