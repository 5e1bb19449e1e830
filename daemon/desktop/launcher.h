/* Starts programs on a run's desktop, which need not be the one that the daemon was started on. */
#pragma once

#include <gio/gio.h>

/* `bus` and `display` are as in a RunInfo, and either may be NULL. */
GSubprocessLauncher *desktop_launcher_new(GSubprocessFlags flags, const char *bus, GStrv display);
