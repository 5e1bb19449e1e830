#include "daemon/runs/orphans.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <syslog.h>

#define PATIENCE (5 * G_TIME_SPAN_SECOND)
#define PASS_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)

/* The lower half of a label tells the agent from its commands. */
static bool has_label(pid_t pid, gint64 label) {
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit) < 0)
        return false;
    return limit.rlim_max >> 32 == (rlim_t)label >> 32;
}

/* The kernel escapes the process's name in this file, so a name cannot pass for a line. */
static bool is_own_and_confined(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = NULL;
    if (!g_file_get_contents(path, &status, NULL, NULL))
        return false;

    g_autofree char *owner = g_strdup_printf("\nUid:\t%u\t", getuid());
    if (!strstr(status, owner))
        return false;
    if (!strstr(status, "\nNoNewPrivs:\t1\n"))
        return false;
    return strstr(status, "\nSeccomp:\t2\n") != NULL;
}

/* Unlike the state in /proc, a pidfd tells a zombie from a process whose first thread alone has ended. */
static bool has_exited(int pidfd) {
    struct pollfd watched = {pidfd, POLLIN, 0};
    return poll(&watched, 1, 0) > 0;
}

/*
 * Returns whether the process is a live orphan, which has now been sent SIGKILL. The checks that count come after the
 * pidfd is opened: if the ID passes to another process meanwhile, the signal goes to the one that is gone.
 */
static bool kill_if_orphan(pid_t pid, gint64 label) {
    if (pid == getpid() || !has_label(pid, label))
        return false;

    AUTO_FD int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0 || has_exited(pidfd))
        return false;
    if (!has_label(pid, label) || !is_own_and_confined(pid))
        return false;

    return syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0) == 0;
}

/* One pass over all processes. It adds the IDs of the orphans to `killed`, and returns whether it found any. */
static bool kill_all_found(gint64 label, GHashTable *killed) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, &error);
    if (!processes) {
        syslog(LOG_WARNING, "cannot look for what a killed run has left: %s", error->message);
        return false;
    }

    bool has_found = false;
    for (const char *name = g_dir_read_name(processes); name; name = g_dir_read_name(processes)) {
        gint64 pid;
        if (!g_ascii_string_to_signed(name, 10, 1, G_MAXINT, &pid, NULL))
            continue;
        if (!kill_if_orphan(pid, label))
            continue;

        g_hash_table_add(killed, GINT_TO_POINTER(pid));
        has_found = true;
    }
    return has_found;
}

guint orphans_kill(gint64 label) {
    /* Other programs have small limits or none, which reads as a negative number here. */
    if (label <= (gint64)G_MAXUINT32)
        return 0;

    /* An orphan may fork during a pass, so the passes go on until one finds nothing. */
    g_autoptr(GHashTable) killed = g_hash_table_new(NULL, NULL);
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    while (kill_all_found(label, killed)) {
        if (g_get_monotonic_time() >= deadline) {
            syslog(LOG_WARNING, "some processes of a killed run have not ended");
            break;
        }
        g_usleep(PASS_INTERVAL);
    }
    return g_hash_table_size(killed);
}
