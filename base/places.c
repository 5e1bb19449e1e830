#include "base/places.h"

#include "base/disk.h"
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

/* NULL if the variable is unset, or relative: the XDG specification says to ignore such a value. */
static const char *xdg_variable(const char *variable) {
    const char *value = g_getenv(variable);
    if (!value || value[0] != '/')
        return NULL;
    return value;
}

/* `name`, which may be NULL, in the folder that the variable names, or else in that folder's usual place in home. */
static char *xdg_path(const char *variable, const char *usual, const char *name) {
    const char *folder = xdg_variable(variable);
    if (folder)
        return g_build_filename(folder, name, NULL);
    return g_build_filename(places_home(), usual, name, NULL);
}

char *places_config_dir(void) {
    return xdg_path("XDG_CONFIG_HOME", ".config", "askfirst");
}

char *places_state_dir(void) {
    return xdg_path("XDG_STATE_HOME", ".local/state", "askfirst");
}

char *places_log_keys(void) {
    g_autofree char *state = places_state_dir();
    return g_build_filename(state, "log-keys", NULL);
}

char *places_cache(const char *agent) {
    g_autofree char *spelled = xdg_path("XDG_CACHE_HOME", ".cache", NULL);
    g_autofree char *caches = path_canonical(spelled, NULL);
    return g_strconcat(caches, "/askfirst/agent-", agent, NULL);
}

char *places_runtime_dir(void) {
    const char *runtime = xdg_variable("XDG_RUNTIME_DIR");
    if (!runtime)
        return NULL;
    return g_build_filename(runtime, "askfirst", NULL);
}

char *places_session_bus(void) {
    const char *address = g_getenv("DBUS_SESSION_BUS_ADDRESS");
    if (address && address[0])
        return g_strdup(address);

    const char *runtime = xdg_variable("XDG_RUNTIME_DIR");
    if (!runtime)
        return NULL;

    g_autofree char *socket = g_build_filename(runtime, "bus", NULL);
    if (access(socket, F_OK) < 0)
        return NULL;

    g_autofree char *escaped = g_uri_escape_string(socket, "/", FALSE);
    return g_strconcat("unix:path=", escaped, NULL);
}

static bool cut_suffix(char *text, const char *suffix) {
    if (!g_str_has_suffix(text, suffix))
        return false;

    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

/* The running program is either a helper or the command. */
static char *find_prefix(void) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if (!program)
        return g_strdup("/");

    char *directory = g_path_get_dirname(program);
    if (!cut_suffix(directory, "/" HELPER_DIR))
        cut_suffix(directory, "/" BIN_DIR);
    return directory;
}

/* The prefix is found only once, since an upgrade replaces the program's file under a live process. */
static const char *prefix(void) {
    static char *found;
    if (g_once_init_enter(&found))
        g_once_init_leave(&found, find_prefix());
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
