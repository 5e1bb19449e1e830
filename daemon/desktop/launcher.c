#include "daemon/desktop/launcher.h"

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

    /* Without an address, GLib would look for a bus, or start one. */
    g_subprocess_launcher_setenv(launcher, "DBUS_SESSION_BUS_ADDRESS", bus ? bus : "disabled:", TRUE);

    for (char **variable = display; variable && *variable; variable++)
        apply_variable(launcher, *variable);
    return launcher;
}
