/*
 * Keeps track of which processes are a run's. It remembers the answer for every process of the computer, so that an
 * update costs one listing of /proc and a look at the new processes. A census serves one thread at a time.
 */
#pragma once

#include "broker/kernel/process.h"

typedef struct {
    pid_t pid;
    pid_t parent; /* when it was first seen */
    guint depth;  /* 0 for a process that had no parent in the run then */

    /* Its ancestor, or itself, that was started by the run's first process or had lost its parent when first seen. */
    pid_t branch;
    bool is_stray; /* That branch had lost its parent. */

    ProcessTimes times; /* as of its first sight, unless the census's owner has read them again */

    /* These are the owner's, and start as zeros. */
    gint64 measured_at; /* the CPU time, in nanoseconds, that it had used when it was last measured */
    guint64 memory;
    guint64 exact_memory;
    bool is_ended;
} Member;

/* False if the process is gone. */
bool member_signal(const Member *member, int signal);

typedef struct Census Census;

/* `first` is the run's first process, or 0 if that is not known. The broker may be another process than the caller. */
Census *census_new(pid_t broker, pid_t first);
void census_free(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

/* The run's processes now, zombies included, with parents before their children. They last until the next update. */
const GPtrArray *census_update(Census *census);

/* Signals each process of the run, and returns how many there were. */
guint census_signal(Census *census, int signal);

/*
 * Signals the members that pass a test, and then those that they have started meanwhile, until there are no more.
 * Returns those that are still listed; the caller frees the array, and they last as above.
 */
typedef bool MemberTest(const Member *member, const void *data);
GPtrArray *census_chase(Census *census, int signal, MemberTest *test, const void *data);

/* Stops all processes of the run, so that none can take the place of another, then kills them. Returns their number. */
guint census_kill(Census *census);
