#include "daemon/runs/cleanup.h"

#include "base/disk.h"
#include "base/tree.h"
#include "daemon/runs/orphans.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <syslog.h>

struct Cleanups {
    Log *log;
    GHashTable *by_run; /* of Cleanup; a broker may lose its connection several times, and dies once */
};

typedef struct {
    Cleanups *cleanups;
    RunInfo *run;
    guint killed;
} Cleanup;

static void cleanup_free(gpointer data) {
    Cleanup *cleanup = data;
    run_info_free(cleanup->run);
    g_free(cleanup);
}

Cleanups *cleanups_new(Log *log) {
    Cleanups *cleanups = g_new0(Cleanups, 1);
    cleanups->log = log;
    cleanups->by_run = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, cleanup_free);
    return cleanups;
}

/* Whether the path is a folder of this user, with the name and in the place of those that brokers make. */
static bool is_left_behind(const char *temporary) {
    struct stat st;
    if (!temporary || lstat(temporary, &st) < 0)
        return false;
    if (!S_ISDIR(st.st_mode) || st.st_uid != getuid())
        return false;

    g_autofree char *name = g_path_get_basename(temporary);
    if (!g_pattern_match_simple("askfirst-run-??????", name))
        return false;

    g_autofree char *parent = g_path_get_dirname(temporary);
    g_autofree char *tmp = path_canonical("/tmp", NULL);
    g_autofree char *shm = path_canonical("/dev/shm", NULL);
    return g_str_equal(parent, tmp) || g_str_equal(parent, shm);
}

/* This runs in a thread, since the folder may be large. The processes go first, or they could fill it again. */
static void clear_up(GTask *task, gpointer source G_GNUC_UNUSED, gpointer data,
                     GCancellable *cancellable G_GNUC_UNUSED) {
    Cleanup *cleanup = data;
    cleanup->killed = orphans_kill(cleanup->run->label);
    if (!tree_remove(AT_FDCWD, cleanup->run->temporary))
        syslog(LOG_WARNING, "cannot remove all of %s, which a killed run has left", cleanup->run->temporary);

    g_task_return_boolean(task, TRUE);
}

static void forget(Cleanup *cleanup) {
    g_hash_table_remove(cleanup->cleanups->by_run, cleanup->run->id);
}

static void on_cleared_up(GObject *source G_GNUC_UNUSED, GAsyncResult *result G_GNUC_UNUSED, gpointer data) {
    Cleanup *cleanup = data;
    LogEntry entry = {.event = LOG_EVENT_CLEANUP, .target = cleanup->run->temporary, .count = cleanup->killed};
    log_add(cleanup->cleanups->log, &entry, cleanup->run);
    forget(cleanup);
}

static void on_broker_gone(Cleanup *cleanup) {
    if (!is_left_behind(cleanup->run->temporary)) {
        forget(cleanup);
        return;
    }

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_cleared_up, cleanup);
    g_task_set_task_data(task, cleanup, NULL);
    g_task_run_in_thread(task, clear_up);
}

static gboolean on_broker_exit(int pidfd, GIOCondition condition G_GNUC_UNUSED, gpointer cleanup) {
    close(pidfd);
    on_broker_gone(cleanup);
    return G_SOURCE_REMOVE;
}

static Cleanup *add_cleanup(Cleanups *cleanups, const RunInfo *run) {
    Cleanup *cleanup = g_new0(Cleanup, 1);
    cleanup->cleanups = cleanups;
    cleanup->run = g_new0(RunInfo, 1);
    cleanup->run->id = g_strdup(run->id);
    cleanup->run->agent = g_strdup(run->agent);
    cleanup->run->project = g_strdup(run->project);
    cleanup->run->temporary = g_strdup(run->temporary);
    cleanup->run->label = run->label;

    g_hash_table_insert(cleanups->by_run, cleanup->run->id, cleanup);
    return cleanup;
}

void cleanups_watch(Cleanups *cleanups, const RunInfo *run, pid_t broker) {
    if (!is_left_behind(run->temporary))
        return;
    if (g_hash_table_contains(cleanups->by_run, run->id))
        return;

    /* Only ESRCH proves that the broker is gone. If its ID has passed to another process, the cleanup is only late. */
    int pidfd = (int)syscall(SYS_pidfd_open, broker, 0);
    if (pidfd < 0 && errno != ESRCH) {
        syslog(LOG_WARNING, "cannot tell whether the broker of run %s has died: %s", run->id, g_strerror(errno));
        return;
    }

    Cleanup *cleanup = add_cleanup(cleanups, run);
    if (pidfd < 0)
        on_broker_gone(cleanup);
    else
        g_unix_fd_add(pidfd, G_IO_IN, on_broker_exit, cleanup);
}
