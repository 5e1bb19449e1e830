#include "broker/limits/scope.h"

#include "broker/kernel/process.h"
#include "broker/vault/outside.h"
#include "policy/config/protected.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#define PATIENCE (10 * G_TIME_SPAN_SECOND)
#define POLL_INTERVAL G_TIME_SPAN_MILLISECOND

/* It starts the line of /proc/PID/cgroup that is for version 2. */
#define UNIFIED_PREFIX "0::"

static bool runtime_dir_has(const char *name) {
    const char *runtime = g_getenv("XDG_RUNTIME_DIR");
    if (!runtime || !g_path_is_absolute(runtime))
        return false;

    g_autofree char *path = g_build_filename(runtime, name, NULL);
    return access(path, F_OK) == 0;
}

bool scope_is_available(GError **error) {
    if (!runtime_dir_has("systemd/private"))
        return fail(error, "this session has no systemd user manager");
    if (!runtime_dir_has("bus"))
        return fail(error, "the user's systemd has no bus; install dbus-user-session");

    struct statfs cgroups;
    if (statfs(CGROUP_ROOT, &cgroups) < 0 || cgroups.f_type != CGROUP2_SUPER_MAGIC)
        return fail(error, CGROUP_ROOT " is not cgroup v2");
    return true;
}

/* The broker has no D-Bus of its own, since loading it would slow every start. */
static bool ask_systemd(const char *unit, pid_t first, pid_t keeper, GError **error) {
    g_autofree char *call =
        g_strdup_printf("busctl --user --quiet --timeout=10 call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
                        "org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) %s fail "
                        "3 PIDs au 2 %d %d Delegate b true CollectMode s inactive-or-failed 0",
                        unit, first, keeper);
    g_auto(GStrv) argv = g_strsplit(call, " ", -1);

    /* Without DBUS_SESSION_BUS_ADDRESS, which may name another bus, busctl takes the one that systemd is on. */
    g_auto(GStrv) environment = g_environ_setenv(NULL, "XDG_RUNTIME_DIR", g_getenv("XDG_RUNTIME_DIR"), TRUE);

    OutsideCommand command = {.argv = (const char *const *)argv, .environment = environment, .input = "", .extra = -1};
    g_auto(OutsideResult) result = {0};
    if (!outside_run(&command, &result, error))
        return false;
    if (result.status != 0)
        return fail(error, "systemd made no scope: %s", g_strchomp(result.errors));
    return true;
}

/* The folder of the process's cgroup if that is the unit's, or else NULL. */
static char *find_folder(const char *unit, pid_t pid) {
    char text[4096];
    if (process_read_file(pid, "cgroup", text, sizeof text) < 0)
        return NULL;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, UNIFIED_PREFIX) && g_str_has_suffix(*line, unit))
            return g_strconcat(CGROUP_ROOT, *line + strlen(UNIFIED_PREFIX), NULL);
    return NULL;
}

/* The call to systemd only queues a job, which then moves one process after the other. */
static char *await_folder(const char *unit, pid_t pid, GError **error) {
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    while (g_get_monotonic_time() < deadline) {
        char *folder = find_folder(unit, pid);
        if (folder)
            return folder;

        g_usleep(POLL_INTERVAL);
    }

    (void)fail(error, "systemd did not start %s; see journalctl --user", unit);
    return NULL;
}

char *scope_start(const char *id, pid_t first, pid_t keeper, GError **error) {
    g_autofree char *unit = g_strdup_printf("askfirst-%s.scope", id);
    if (!ask_systemd(unit, first, keeper, error))
        return NULL;

    g_autofree char *keepers_folder = await_folder(unit, keeper, error);
    if (!keepers_folder)
        return NULL;
    return await_folder(unit, first, error);
}
