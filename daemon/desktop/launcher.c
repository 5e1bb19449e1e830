#include "daemon/desktop/launcher.h"

#include "base/disk.h"
#include "base/path.h"

static bool user_can_change(const char *path) {
    g_autofree char *above = g_strdup(path);
    while (access(above, W_OK) < 0)
        if (!path_go_up(above))
            return false;
    return true;
}

/*
 * The daemon has the loader's variables of whichever shell started it. A run that could write to a place which they
 * name would have its own code show its prompt, and answer it.
 */
static void keep_system_libraries(GSubprocessLauncher *launcher, const char *name, const char *separators) {
    const char *list = g_getenv(name);
    if (!list)
        return;

    g_auto(GStrv) paths = g_strsplit_set(list, separators, -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **path = paths; *path; path++) {
        if (!g_path_is_absolute(*path))
            continue;

        g_autofree char *canonical = path_canonical(*path, NULL);
        if (!user_can_change(*path) && !user_can_change(canonical))
            g_strv_builder_add(builder, *path);
    }

    g_auto(GStrv) kept = g_strv_builder_end(builder);
    g_autofree char *value = g_strjoinv(":", kept);
    g_subprocess_launcher_setenv(launcher, name, value, TRUE);
}

/* `variable` is NAME=VALUE, or a NAME to unset. */
static void apply_variable(GSubprocessLauncher *launcher, const char *variable) {
    g_auto(GStrv) parts = g_strsplit(variable, "=", 2);
    if (g_strv_length(parts) == 2)
        g_subprocess_launcher_setenv(launcher, parts[0], parts[1], TRUE);
    else
        g_subprocess_launcher_unsetenv(launcher, variable);
}

GSubprocessLauncher *desktop_launcher_new(GSubprocessFlags flags, const char *bus, GStrv display) {
    GSubprocessLauncher *launcher = g_subprocess_launcher_new(flags);
    keep_system_libraries(launcher, "LD_LIBRARY_PATH", ":;");
    keep_system_libraries(launcher, "LD_PRELOAD", ": ");

    /* Without an address, GLib would look for a bus, or start one. */
    g_subprocess_launcher_setenv(launcher, "DBUS_SESSION_BUS_ADDRESS", bus ? bus : "disabled:", TRUE);

    for (char **variable = display; variable && *variable; variable++)
        apply_variable(launcher, *variable);
    return launcher;
}
