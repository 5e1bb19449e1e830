#include "broker/lend/client_settings.h"

#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "base/tree.h"
#include "broker/lend/roots.h"
#include "secrets/mask/entries.h"

#include <fcntl.h>
#include <fnmatch.h>

enum { MAX_SETTINGS_SIZE = 1 << 20, MAX_PLACES = 8 };

/* A file of settings: `path`, below the value of `variable` if there is one. */
typedef struct {
    const char *variable;
    const char *path;
} Place;

typedef struct {
    const char *variable;
    bool always_needs_variable;
    Syntax syntax;
    const char *key; /* a pattern */
    Place places[MAX_PLACES];
    const char *in_project;
} Client;

static const Client clients[] = {
    {
        .variable = "npm_config_cafile",
        .syntax = SYNTAX_NPM,
        .key = "cafile",
        .places = {{"NPM_CONFIG_USERCONFIG", ""},
                   {"NPM_CONFIG_GLOBALCONFIG", ""},
                   {"NVM_BIN", "../etc/npmrc"},
                   {NULL, "~/.npmrc"},
                   {NULL, "/etc/npmrc"},
                   {NULL, "/usr/etc/npmrc"},
                   {NULL, "/usr/local/etc/npmrc"}},
        .in_project = ".npmrc",
    },
    {
        .variable = "PIP_CERT",
        .syntax = SYNTAX_PYTHON,
        .key = "cert",
        .places = {{"PIP_CONFIG_FILE", ""},
                   {"XDG_CONFIG_HOME", "pip/pip.conf"},
                   {NULL, "~/.config/pip/pip.conf"},
                   {NULL, "~/.pip/pip.conf"},
                   {NULL, "/etc/pip.conf"}},
    },
    {
        .variable = "CARGO_HTTP_CAINFO",
        .always_needs_variable = true, /* Debian's Cargo fetches an index past every other one. */
        .syntax = SYNTAX_TOML,
        .key = "*cainfo",
        .places = {{"CARGO_HOME", "config.toml"}, {NULL, "~/.cargo/config.toml"}},
        .in_project = ".cargo/config.toml",
    },
};

/* NULL if the place's variable is not set. */
static char *path_of(const Place *place) {
    if (!place->variable)
        return path_expand(place->path, places_home(), "/");

    const char *value = g_getenv(place->variable);
    return value ? g_build_filename(value, place->path, NULL) : NULL;
}

/* Adds the values of the client's key in one file of settings. */
static void add_named_files(GPtrArray *named, const Client *client, const char *path) {
    g_autoptr(GBytes) bytes = path ? tree_read_file(AT_FDCWD, path, 0, MAX_SETTINGS_SIZE) : NULL;
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return;

    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autoptr(GArray) entries = entries_read(text_after_mark(text), client->syntax);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->key && fnmatch(client->key, entry->key, FNM_CASEFOLD) == 0)
            g_ptr_array_add(named, range_dup(entry->value));
    }
}

/* A run can write the project's settings, so the lender must not come to trust what they name. */
static bool project_names_file(const Client *client, const char *project) {
    if (!client->in_project)
        return false;

    g_autofree char *path = g_build_filename(project, client->in_project, NULL);
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    add_named_files(named, client, path);
    return named->len > 0;
}

/* False if the file gave no certificate. A relative path gives none, since it may start in the project. */
static bool add_certificates(GString *roots, const char *spelled) {
    if (!g_path_is_absolute(spelled) && !path_within(spelled, "~"))
        return false;

    g_autofree char *path = path_expand(spelled, places_home(), "/");
    if (roots_is_systems(path))
        return true;

    size_t length = roots->len;
    roots_add_file(roots, path);
    return roots->len > length;
}

/* Whether the client's variable has to name the bundle. */
static bool take_over(const Client *client, GString *roots, const char *project) {
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    for (const Place *place = client->places; place->path; place++) {
        g_autofree char *path = path_of(place);
        add_named_files(named, client, path);
    }

    bool has_all = true;
    for (guint i = 0; i < named->len; i++)
        if (!add_certificates(roots, named->pdata[i]))
            has_all = false;

    if (!has_all)
        return false;
    if (named->len == 0 && !client->always_needs_variable)
        return false;
    return !project_names_file(client, project);
}

GStrv client_settings_take_over(GString *roots, const char *project) {
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        if (take_over(&clients[i], roots, project))
            g_strv_builder_add(variables, clients[i].variable);
    return g_strv_builder_end(variables);
}
