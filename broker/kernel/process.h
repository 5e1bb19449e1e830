/* What /proc says about a thread, and whether it belongs to the run. */
#pragma once

#include "base/base.h"

typedef struct {
    char state; /* as ps shows it: R, S, D and so on */
    pid_t tgid; /* the process that the thread is part of */
    pid_t parent;
    pid_t group;
    mode_t umask;
    int filters;     /* how many seccomp filters it has */
    guint64 pending; /* signals that wait for it and are not blocked, each by its signal_bit() */
} ProcessStatus;

static inline guint64 signal_bit(int number) {
    return G_GUINT64_CONSTANT(1) << (number - 1);
}

/* Returns 0, or a negative errno: -ESRCH for a thread that is gone. */
int process_status(pid_t tid, ProcessStatus *status);

typedef struct {
    guint64 started;       /* in clock ticks since boot; with the ID, it names one process for good */
    GTimeSpan of_children; /* the CPU time of those that it has waited for */
    guint threads;
} ProcessTimes;

/* Returns as process_status() does. */
int process_times(pid_t pid, ProcessTimes *times);

/* Reads /proc/TID/NAME as a string, and returns likewise. */
int process_read_file(pid_t tid, const char *name, char *text, size_t size);

/* The fewest seccomp filters that a process of that broker's run has. If the broker is gone, none has enough. */
int process_run_filters(pid_t broker);

/* The controlling terminal's device number, or 0. */
dev_t process_terminal(pid_t tid);

/* Names the unconfined process that stands between the broker and the command, if there is one. */
void process_set_leader(pid_t pid);

/* 1 for a process or thread of the run, 0 for any other, or -ESRCH. */
int process_is_member(pid_t tid);

/* The program that a thread says it runs, or NULL. It can name any, so this is to show, and proves nothing. */
char *process_program(pid_t tid);

/* The arguments after the program's name. They too are the thread's own word. */
GStrv process_arguments(pid_t tid);

/* All the strings in its "cmdline" or its "environ". */
GStrv process_strings(pid_t tid, const char *file);

/* The programs of a thread's nearest ancestors in the run, its parent first. */
GStrv process_parents(pid_t tid);

/* Every process of this computer, as an array of pid_t. */
GArray *process_list_all(void);

/* Signals the run's live processes that pass a test, in one process group or (0) in all. Returns their number. */
typedef bool ProcessTest(pid_t pid, const void *data);
int process_signal_some(pid_t group, int signal, ProcessTest *test, const void *data);

/* The program of one of the run's live processes, or NULL if there is none. */
char *process_any_program(void);

/* The PID that a path under /proc belongs to, or 0. */
pid_t process_of_path(const char *path);
