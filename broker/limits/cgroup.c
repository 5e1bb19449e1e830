#include "broker/limits/cgroup.h"

#include "broker/limits/scope.h"
#include "broker/limits/usage.h"
#include "broker/vault/outside.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* systemd sets the scope's own files back whenever it reloads, so the limits go on a cgroup below it. */
#define LEAF "run"

/* A cgroup that passes controllers on can hold no process itself, so the keeper has a leaf too. */
#define KEEPER_LEAF "keeper"

enum {
    PERIODS_A_SECOND = 10,

    /* The kernel kills only at an eighth above the limit. See set_memory(). */
    MEMORY_MARGIN = 8,
};

struct Cgroup {
    char *scope;
    char *folder;
    int keeper_input; /* or -1 */
    bool can_limit[LIMIT_KINDS];
};

static const char *const controllers[LIMIT_KINDS] = {
    [LIMIT_MEMORY] = "+memory", [LIMIT_CPUS] = "+cpu", [LIMIT_PROCESSES] = "+pids"};

static bool write_text(const char *folder, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return fail_errno(error, "cannot write %s", path);
    return true;
}

static bool write_number(const Cgroup *cgroup, const char *name, gint64 number, GError **error) {
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    return write_text(cgroup->folder, name, text, error);
}

static bool has_file(const Cgroup *cgroup, const char *name) {
    g_autofree char *path = g_build_filename(cgroup->folder, name, NULL);
    return access(path, F_OK) == 0;
}

void cgroup_free(Cgroup *cgroup) {
    fd_clear(&cgroup->keeper_input);
    g_free(cgroup->scope);
    g_free(cgroup->folder);
    g_free(cgroup);
}

/*
 * systemd removes a scope as soon as it is empty, and with it the counts of what the kernel did in the run's last
 * moment. The keeper is an idle process that stays in the scope until its input ends, with the broker at the latest.
 */
static bool start_keeper(Cgroup *cgroup, pid_t *keeper, GError **error) {
    g_autofree char *cat = outside_find("cat", error);
    if (!cat)
        return false;

    char *argv[] = {cat, NULL};
    char *environment[] = {NULL};
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES;
    return g_spawn_async_with_pipes("/", argv, environment, flags, outside_detach, NULL, keeper, &cgroup->keeper_input,
                                    NULL, NULL, error);
}

static bool enter_leaf(const char *folder, pid_t pid, GError **error) {
    if (mkdir(folder, 0755) < 0)
        return fail_errno(error, "cannot make %s", folder);

    g_autofree char *number = g_strdup_printf("%d", pid);
    return write_text(folder, "cgroup.procs", number, error);
}

Cgroup *cgroup_new(const char *id, pid_t pid, GError **error) {
    g_autoptr(Cgroup) cgroup = g_new0(Cgroup, 1);
    cgroup->keeper_input = -1;

    pid_t keeper;
    if (!start_keeper(cgroup, &keeper, error))
        return NULL;

    cgroup->scope = scope_start(id, pid, keeper, error);
    if (!cgroup->scope)
        return NULL;

    g_autofree char *keepers_folder = g_build_filename(cgroup->scope, KEEPER_LEAF, NULL);
    if (!enter_leaf(keepers_folder, keeper, error))
        return NULL;

    cgroup->folder = g_build_filename(cgroup->scope, LEAF, NULL);
    if (!enter_leaf(cgroup->folder, pid, error))
        return NULL;

    /* The kernel refuses a controller that was not delegated. */
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        if (controllers[kind])
            cgroup->can_limit[kind] = write_text(cgroup->scope, "cgroup.subtree_control", controllers[kind], NULL);

    /* A kernel can be built with the controller and without its quotas. */
    if (!has_file(cgroup, "cpu.max"))
        cgroup->can_limit[LIMIT_CPUS] = false;
    return g_steal_pointer(&cgroup);
}

bool cgroup_can_limit(const Cgroup *cgroup, LimitKind kind) {
    return cgroup->can_limit[kind];
}

/*
 * At memory.max the kernel would kill the largest process, which may be the agent, and say nothing. At memory.high it
 * only slows whoever allocates, which leaves the watcher the time to choose a command and tell it why.
 */
static bool set_memory(const Cgroup *cgroup, gint64 bytes, GError **error) {
    if (!write_number(cgroup, "memory.high", bytes, error))
        return false;
    if (!write_number(cgroup, "memory.max", bytes + bytes / MEMORY_MARGIN, error))
        return false;

    /* The file is missing where the kernel does not account for swap. */
    if (!has_file(cgroup, "memory.swap.max"))
        return true;
    return write_number(cgroup, "memory.swap.max", 0, error);
}

static bool set_cpus(const Cgroup *cgroup, gint64 share, GError **error) {
    g_autofree char *quota = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, share / PERIODS_A_SECOND,
                                             G_TIME_SPAN_SECOND / PERIODS_A_SECOND);
    return write_text(cgroup->folder, "cpu.max", quota, error);
}

bool cgroup_set_limit(const Cgroup *cgroup, LimitKind kind, gint64 amount, GError **error) {
    if (kind == LIMIT_MEMORY)
        return set_memory(cgroup, amount, error);
    if (kind == LIMIT_CPUS)
        return set_cpus(cgroup, amount, error);
    return write_number(cgroup, "pids.max", amount, error);
}

/* Empty if the cgroup is gone, as when the user has had systemd stop the scope. */
static char *read_text(const Cgroup *cgroup, const char *name) {
    g_autofree char *path = g_build_filename(cgroup->folder, name, NULL);
    char *text;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return g_strdup("");
    return text;
}

guint64 cgroup_memory(const Cgroup *cgroup) {
    g_autofree char *parts = read_text(cgroup, "memory.stat");
    guint64 held = usage_figure(parts, "anon ") + usage_figure(parts, "shmem ") + usage_figure(parts, "sock ");
    guint64 in_kernel = usage_figure(parts, "kernel ");
    guint64 cached_in_kernel = usage_figure(parts, "slab_reclaimable ");
    return held + in_kernel - MIN(in_kernel, cached_in_kernel);
}

guint64 cgroup_kills(const Cgroup *cgroup) {
    g_autofree char *events = read_text(cgroup, "memory.events");
    return usage_figure(events, "oom_kill ");
}

guint64 cgroup_refused_forks(const Cgroup *cgroup) {
    g_autofree char *events = read_text(cgroup, "pids.events");
    return usage_figure(events, "max ");
}
