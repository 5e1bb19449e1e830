#include "broker/lend/client_settings.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "base/tree.h"
#include "broker/lend/roots.h"
#include "broker/vault/outside_environment.h"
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
    const char *key;          /* a pattern */
    const char *inline_table; /* the pattern of a value that holds the key, or NULL */
    Place places[MAX_PLACES];
    const char *in_project;
} Client;

/* What came of a client's settings. Among several files, the one that is listed later here counts. */
typedef enum { NAMES_NONE, ALL_ADDED, SOME_LEFT_OUT } Finding;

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
        .inline_table = "{*cainfo*",
        .places = {{"CARGO_HOME", "config.toml"},
                   {"CARGO_HOME", "config"},
                   {NULL, "~/.cargo/config.toml"},
                   {NULL, "~/.cargo/config"}},
        .in_project = ".cargo/config.toml",
    },
};

/* NULL if the place's variable is unset or empty. */
static char *path_of(const Place *place) {
    if (!place->variable)
        return path_expand(place->path, places_home(), "/");

    const char *value = g_getenv(place->variable);
    if (!value || !value[0])
        return NULL;

    g_autofree char *here = g_get_current_dir();
    g_autofree char *spelled = g_build_filename(value, place->path, NULL);
    return path_expand(spelled, places_home(), here);
}

static bool names_file(const Client *client, const Entry *entry, const char *value) {
    if (!entry->key)
        return false;
    if (fnmatch(client->key, entry->key, FNM_CASEFOLD) == 0)
        return true;

    /* An inline table is not taken apart. It counts as a name that gives no certificate. */
    return client->inline_table && fnmatch(client->inline_table, value, 0) == 0;
}

/* The values of the client's key in one file of settings. */
static GStrv read_named_files(const Client *client, const char *path) {
    g_autoptr(GStrvBuilder) named = g_strv_builder_new();
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_SETTINGS_SIZE);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return g_strv_builder_end(named);

    const char *text = g_bytes_get_data(bytes, NULL);
    g_autoptr(GArray) entries = entries_read(text_after_mark(text), client->syntax);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        g_autofree char *value = range_dup(entry->value);
        if (names_file(client, entry, value))
            g_strv_builder_add(named, value);
    }
    return g_strv_builder_end(named);
}

/* Looks in the working directory, and in each folder above it in the project. */
static bool project_names_file(const Client *client, const char *project) {
    if (!client->in_project || !project)
        return false;

    g_autofree char *here = g_get_current_dir();
    g_autofree char *canonical = path_canonical(here, NULL);
    g_autofree char *folder = g_strdup(path_within(canonical, project) ? canonical : project);
    do {
        g_autofree char *path = g_build_filename(folder, client->in_project, NULL);
        g_auto(GStrv) named = read_named_files(client, path);
        if (named[0])
            return true;
    } while (path_go_up(folder) && path_within(folder, project));
    return false;
}

/* False if the file gave no certificate. A relative path gives none, since it may start in the project. */
static bool add_certificates(GString *roots, const char *spelled, const Policy *policy) {
    if (!g_path_is_absolute(spelled) && !path_within(spelled, "~"))
        return false;

    g_autofree char *path = path_expand(spelled, places_home(), "/");
    if (roots_is_systems(path))
        return true;
    if (outside_run_controls(policy, path))
        return false;

    size_t length = roots->len;
    roots_add_file(roots, path);
    return roots->len > length;
}

static Finding add_from_place(GString *roots, const Client *client, const Place *place, const Policy *policy) {
    g_autofree char *path = path_of(place);
    if (!path)
        return NAMES_NONE;

    g_auto(GStrv) named = read_named_files(client, path);
    if (!named[0])
        return NAMES_NONE;
    if (outside_run_controls(policy, path))
        return SOME_LEFT_OUT;

    Finding finding = ALL_ADDED;
    for (char **file = named; *file; file++)
        if (!add_certificates(roots, *file, policy))
            finding = SOME_LEFT_OUT;
    return finding;
}

/* Whether the client's variable has to name the bundle. */
static bool take_over(GString *roots, const Client *client, const SecretsPlan *plan) {
    Finding finding = NAMES_NONE;
    for (const Place *place = client->places; place->path; place++) {
        Finding next = add_from_place(roots, client, place, plan->policy);
        finding = MAX(finding, next);
    }

    if (finding == SOME_LEFT_OUT)
        return false;
    if (finding == NAMES_NONE && !client->always_needs_variable)
        return false;
    return !project_names_file(client, plan->setup->project);
}

GStrv client_settings_take_over(GString *roots, const SecretsPlan *plan) {
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        if (take_over(roots, &clients[i], plan))
            g_strv_builder_add(variables, clients[i].variable);
    return g_strv_builder_end(variables);
}
