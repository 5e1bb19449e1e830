#include "base/places.h"

#include "base/path.h"
#include "config.h"

#include <string.h>

const char *places_home(void) {
    static char *home;
    if (g_once_init_enter(&home)) {
        g_autofree char *absolute = g_canonicalize_filename(g_get_home_dir(), NULL);
        g_once_init_leave(&home, path_canonical(absolute, NULL));
    }
    return home;
}

/* The XDG specification says to ignore a relative value. */
static char *xdg_path(const char *variable, const char *below_home, const char *name) {
    const char *value = g_getenv(variable);
    if (value && value[0] == '/')
        return g_build_filename(value, name, NULL);
    return below_home ? g_build_filename(places_home(), below_home, name, NULL) : NULL;
}

char *places_config_dir(void) {
    return xdg_path("XDG_CONFIG_HOME", ".config", "askfirst");
}

char *places_state_dir(void) {
    return xdg_path("XDG_STATE_HOME", ".local/state", "askfirst");
}

char *places_cache(const char *agent) {
    g_autofree char *spelled = xdg_path("XDG_CACHE_HOME", ".cache", NULL);
    g_autofree char *caches = path_canonical(spelled, NULL);
    return g_strconcat(caches, "/askfirst/agent-", agent, NULL);
}

char *places_runtime_dir(void) {
    return xdg_path("XDG_RUNTIME_DIR", NULL, "askfirst");
}

char *places_session_bus(void) {
    const char *address = g_getenv("DBUS_SESSION_BUS_ADDRESS");
    if (address && address[0])
        return g_strdup(address);

    g_autofree char *socket = xdg_path("XDG_RUNTIME_DIR", NULL, "bus");
    if (!socket || access(socket, F_OK) < 0)
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(socket, "/", FALSE);
    return g_strconcat("unix:path=", escaped, NULL);
}

/* Read once: an upgrade replaces the file under a live process. */
static const char *prefix(void) {
    static char *found;
    if (g_once_init_enter(&found)) {
        g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
        char *directory = g_path_get_dirname(program ?: "/");
        const char *below = g_str_has_suffix(directory, "/" HELPER_DIR) ? "/" HELPER_DIR : "/" BIN_DIR;
        if (g_str_has_suffix(directory, below))
            directory[strlen(directory) - strlen(below)] = '\0';
        g_once_init_leave(&found, directory);
    }
    return found;
}

char *places_program(void) {
    return g_build_filename("/", prefix(), BIN_DIR, "askfirst", NULL);
}

char *places_helper(const char *name) {
    return g_build_filename("/", prefix(), HELPER_DIR, name, NULL);
}

char *places_data(const char *name) {
    return g_build_filename("/", prefix(), DATA_DIR, name, NULL);
}

const char *places_scratch_root(const char *path) {
    static const char *const roots[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (path_within(path, roots[i]))
            return roots[i];
    return NULL;
}

bool places_is_container(const char *path, const char *home) {
    static const char *const containers[] = {"/.config", "/.cache", "/.local", "/.local/share", "/.local/state", NULL};
    return path_below(path, home) && g_strv_contains(containers, path + strlen(home));
}
