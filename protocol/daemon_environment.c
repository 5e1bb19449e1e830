#include "protocol/daemon_environment.h"

/* The display and the bus are not here, since each run names its own. */
// clang-format off
static const char *const needed[] = {
    /* Where files are */
    "HOME", "PATH", "XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_DATA_DIRS", "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR", "XDG_STATE_HOME",

    /* How text and times are shown */
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME", "LOCALE_ARCHIVE",
    "LOCPATH", "TZ", "TZDIR",

    /* How the dialog looks, and takes input */
    "ADW_DISABLE_PORTAL", "FONTCONFIG_FILE", "FONTCONFIG_PATH", "GDK_DEBUG", "GDK_DISABLE", "GDK_SCALE",
    "GSETTINGS_BACKEND", "GSETTINGS_SCHEMA_DIR", "GSK_RENDERER", "GTK_A11Y", "GTK_IM_MODULE", "GTK_THEME",
    "XCURSOR_PATH", "XCURSOR_SIZE", "XCURSOR_THEME", "XMODIFIERS",

    /* What the loader and the sanitizers need for this build to run */
    "ASAN_OPTIONS", "G_DEBUG", "G_SLICE", "LD_LIBRARY_PATH", "LD_PRELOAD", "LSAN_OPTIONS", "TSAN_OPTIONS",
    "UBSAN_OPTIONS",
};
// clang-format on

GStrv daemon_environment(void) {
    GStrv environment = g_new0(char *, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        const char *value = g_getenv(needed[i]);
        if (value)
            environment = g_environ_setenv(environment, needed[i], value, TRUE);
    }
    return environment;
}
