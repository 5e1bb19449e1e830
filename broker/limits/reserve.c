#include "broker/limits/reserve.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* The user keeps an eighth of their own limit. */
    USERS_PART = 8,

    /* A run may add a quarter of what the system has room for. systemd gives all of one user's processes a third. */
    RUNS_PART = 4,

    /* Beside a run with a limit, the user's other programs may start this many more threads. */
    OTHERS_GROWTH = 4096,
};

/* The number that follows `mark` in a short file, or that starts it if `mark` is empty. 0 if there is none. */
static rlim_t read_number(const char *path, const char *mark) {
    char text[128] = "";
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        return 0;

    const char *found = strstr(text, mark);
    return found ? strtoull(found + strlen(mark), NULL, 10) : 0;
}

/* RLIM_INFINITY where a container hides the numbers. */
static rlim_t ceiling_of_system(gint64 limit) {
    rlim_t threads = read_number("/proc/loadavg", "/");
    rlim_t most_ids = read_number("/proc/sys/kernel/pid_max", "");
    rlim_t most_threads = read_number("/proc/sys/kernel/threads-max", "");
    if (threads == 0 || most_ids == 0 || most_threads == 0)
        return RLIM_INFINITY;

    rlim_t room = MIN(most_ids, most_threads) / RUNS_PART;
    if (limit != 0)
        room = MIN(room, (rlim_t)limit + OTHERS_GROWTH);
    return threads + room;
}

bool reserve_processes(pid_t first, gint64 limit, GError **error) {
    struct rlimit users;
    if (getrlimit(RLIMIT_NPROC, &users) < 0)
        return fail_errno(error, "cannot read the limit on processes");

    rlim_t ceiling = ceiling_of_system(limit);
    if (users.rlim_cur != RLIM_INFINITY)
        ceiling = MIN(ceiling, users.rlim_cur - users.rlim_cur / USERS_PART);

    if (prlimit(first, RLIMIT_NPROC, &(struct rlimit){ceiling, ceiling}, NULL) < 0)
        return fail_errno(error, "cannot limit the run's processes (prlimit)");
    return true;
}
