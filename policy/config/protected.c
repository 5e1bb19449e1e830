#include "policy/config/protected.h"

#include "base/path.h"
#include "base/places.h"

#include <string.h>

#define SESSION "the desktop session's control sockets"

void protected_add(Policy *policy, Kind kind, const char *path, const char *origin) {
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *canonical = path_canonical(path, trail);
    Rule rule = {.effect = EFFECT_PROTECT, .kind = kind, .target = canonical, .origin = (char *)origin};
    policy_add_restriction(policy, &rule, trail);
}

static void protect_taken(Policy *policy, Kind kind, char *path, const char *origin) {
    if (path)
        protected_add(policy, kind, path, origin);
    g_free(path);
}

static void protect_runtime_dir(Policy *policy, const char *directory) {
    protect_taken(policy, KIND_READ, g_build_filename(directory, "askfirst", NULL), PROTECTED_OWN_FILES);
    protect_taken(policy, KIND_READ, g_build_filename(directory, "bus", NULL), SESSION);
    protect_taken(policy, KIND_READ, g_build_filename(directory, "systemd", NULL), SESSION);
}

static void protect_session_bus(Policy *policy) {
    g_autofree char *address = places_session_bus();
    g_auto(GStrv) fields = g_strsplit_set(address ?: "", ":,;", -1);
    for (char **field = fields; *field; field++) {
        g_autofree char *value = strchr(*field, '=') ? g_uri_unescape_string(strchr(*field, '=') + 1, NULL) : NULL;
        g_autofree char *abstract = g_strconcat("@", value, NULL);
        if (value && g_str_has_prefix(*field, "path=/"))
            protected_add(policy, KIND_READ, value, SESSION);
        else if (value && g_str_has_prefix(*field, "abstract="))
            policy_add(policy,
                       &(Rule){.effect = EFFECT_PROTECT, .kind = KIND_SOCKET, .target = abstract, .origin = SESSION});
    }
}

/* Dotfile managers make each profile a symlink into a repository, which may be a run's project. */
static void protect_linked_profiles(Policy *policy) {
    g_autofree char *directory = places_config_dir();
    g_autoptr(GDir) profiles = g_dir_open(directory, 0, NULL);
    for (const char *name; profiles && (name = g_dir_read_name(profiles));)
        if (g_str_has_suffix(name, ".ini"))
            protect_taken(policy, KIND_WRITE, g_build_filename(directory, name, NULL), PROTECTED_OWN_FILES);
}

void protected_add_defaults(Policy *policy) {
    /* The usual places count even where this environment names others: another session may use them. */
    protect_taken(policy, KIND_READ, places_state_dir(), PROTECTED_OWN_FILES);
    protect_taken(policy, KIND_READ, places_config_dir(), PROTECTED_OWN_FILES);
    protect_taken(policy, KIND_READ, g_build_filename(places_home(), ".local/state/askfirst", NULL),
                  PROTECTED_OWN_FILES);
    protect_taken(policy, KIND_READ, g_build_filename(places_home(), ".config/askfirst", NULL), PROTECTED_OWN_FILES);
    protect_linked_profiles(policy);

    g_autofree char *usual_runtime = g_strdup_printf("/run/user/%u", getuid());
    const char *runtime = g_getenv("XDG_RUNTIME_DIR");
    protect_runtime_dir(policy, usual_runtime);
    if (runtime && runtime[0] == '/')
        protect_runtime_dir(policy, runtime);
    protect_session_bus(policy);

    /* These hold no secret, and a run has to read the shim. */
    protect_taken(policy, KIND_WRITE, places_program(), PROTECTED_OWN_FILES);
    protect_taken(policy, KIND_WRITE, places_helper(NULL), PROTECTED_OWN_FILES);
    protect_taken(policy, KIND_WRITE, places_data(NULL), PROTECTED_OWN_FILES);
    for (const char *const *directory = g_get_system_config_dirs(); *directory; directory++)
        if (**directory == '/')
            protect_taken(policy, KIND_WRITE, g_build_filename(*directory, "askfirst", NULL), PROTECTED_OWN_FILES);
}
