#include "policy/config/protected.h"

#include "base/disk.h"
#include "base/places.h"
#include "policy/config/wrappers.h"

#include <string.h>

#define SESSION_SOCKETS "the desktop session's control sockets"

void protected_add(Policy *policy, Kind kind, const char *path, const char *origin) {
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *canonical = path_canonical(path, trail);
    Rule rule = {.effect = EFFECT_PROTECT, .kind = kind, .target = canonical, .origin = (char *)origin};
    policy_add_restriction(policy, &rule, trail);
}

static void protect_in(Policy *policy, Kind kind, const char *folder, const char *name, const char *origin) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    protected_add(policy, kind, path, origin);
}

/* Dotfile managers make each profile a symlink into a repository, which may be a run's project. */
static void protect_linked_profiles(Policy *policy, const char *config) {
    g_autoptr(GDir) entries = g_dir_open(config, 0, NULL);
    if (!entries)
        return;

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries)) {
        if (g_str_has_suffix(name, ".ini"))
            protect_in(policy, KIND_WRITE, config, name, PROTECTED_OWN_FILES);
    }
}

static void protect_log_keys(Policy *policy) {
    g_autofree char *links = places_log_keys();
    g_autoptr(GDir) entries = g_dir_open(links, 0, NULL);
    if (!entries)
        return;

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries))
        protect_in(policy, KIND_READ, links, name, "the private key of askfirst's log");
}

static void protect_state_and_config(Policy *policy) {
    g_autofree char *state = places_state_dir();
    g_autofree char *config = places_config_dir();
    protected_add(policy, KIND_READ, state, PROTECTED_OWN_FILES);
    protected_add(policy, KIND_READ, config, PROTECTED_OWN_FILES);

    /* The usual places count even where this environment names others: another session may use them. */
    protect_in(policy, KIND_READ, places_home(), ".local/state/askfirst", PROTECTED_OWN_FILES);
    protect_in(policy, KIND_READ, places_home(), ".config/askfirst", PROTECTED_OWN_FILES);

    protect_linked_profiles(policy, config);
}

static void protect_runtime_dir(Policy *policy, const char *runtime) {
    protect_in(policy, KIND_READ, runtime, "askfirst", PROTECTED_OWN_FILES);
    protect_in(policy, KIND_READ, runtime, "bus", SESSION_SOCKETS);
    protect_in(policy, KIND_READ, runtime, "systemd", SESSION_SOCKETS);
}

static void protect_runtime_dirs(Policy *policy) {
    g_autofree char *usual = g_strdup_printf("/run/user/%u", getuid());
    protect_runtime_dir(policy, usual);

    const char *named = g_getenv("XDG_RUNTIME_DIR");
    if (named && named[0] == '/')
        protect_runtime_dir(policy, named);
}

static void protect_abstract_socket(Policy *policy, const char *name) {
    g_autofree char *target = g_strconcat("@", name, NULL);
    Rule rule = {.effect = EFFECT_PROTECT, .kind = KIND_SOCKET, .target = target, .origin = SESSION_SOCKETS};
    policy_add(policy, &rule);
}

/* Takes one part of a bus address, such as "path=/run/my%20bus". */
static void protect_bus_field(Policy *policy, const char *field) {
    const char *equals = strchr(field, '=');
    if (!equals)
        return;

    g_autofree char *value = g_uri_unescape_string(equals + 1, NULL);
    if (!value)
        return;

    if (g_str_has_prefix(field, "path=") && value[0] == '/')
        protected_add(policy, KIND_READ, value, SESSION_SOCKETS);
    else if (g_str_has_prefix(field, "abstract="))
        protect_abstract_socket(policy, value);
}

static void protect_session_bus(Policy *policy) {
    g_autofree char *address = places_session_bus();
    if (!address)
        return;

    g_auto(GStrv) fields = g_strsplit_set(address, ":,;", -1);
    for (char **field = fields; *field; field++)
        protect_bus_field(policy, *field);
}

/* The installed files stay readable: they hold no secret, and a run has to read the shim. */
static void protect_installation(Policy *policy) {
    g_autofree char *program = places_program();
    g_autofree char *helpers = places_helper(NULL);
    g_autofree char *data = places_data(NULL);
    protected_add(policy, KIND_WRITE, program, PROTECTED_OWN_FILES);
    protected_add(policy, KIND_WRITE, helpers, PROTECTED_OWN_FILES);
    protected_add(policy, KIND_WRITE, data, PROTECTED_OWN_FILES);

    g_autofree char *wrappers = wrappers_path(NULL, NULL);
    protected_add(policy, KIND_WRITE, wrappers, PROTECTED_OWN_FILES);

    for (const char *const *folder = g_get_system_config_dirs(); *folder; folder++) {
        if (g_path_is_absolute(*folder))
            protect_in(policy, KIND_WRITE, *folder, "askfirst", PROTECTED_OWN_FILES);
    }
}

void protected_add_defaults(Policy *policy) {
    protect_state_and_config(policy);
    protect_log_keys(policy);
    protect_runtime_dirs(policy);
    protect_session_bus(policy);
    protect_installation(policy);

    /* Whoever writes there can lift a run's limits, move it out of them, or freeze the daemon. */
    protected_add(policy, KIND_WRITE, CGROUP_ROOT, "the limits of runs");
}
