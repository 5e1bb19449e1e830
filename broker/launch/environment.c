#include "broker/launch/environment.h"

#include "base/places.h"
#include "broker/launch/command.h"
#include "broker/vault/masking.h"
#include "policy/config/cache.h"
#include "policy/rules/secrets.h"

#include <fnmatch.h>
#include <string.h>

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

#define GIT_COUNT "GIT_CONFIG_COUNT"
#define GIT_KEY "GIT_CONFIG_KEY_%" G_GUINT64_FORMAT
#define GIT_VALUE "GIT_CONFIG_VALUE_%" G_GUINT64_FORMAT

static void set(GStrv *variables, const char *name, const char *value) {
    *variables = g_environ_setenv(*variables, name, value, TRUE);
}

static void set_if_unset(GStrv *variables, const char *name, const char *value) {
    *variables = g_environ_setenv(*variables, name, value, FALSE);
}

/* The bus is out of a run's reach, and the other two would bring the resolver's search list back. */
static bool is_useless_in_run(const char *name) {
    static const char *const names[] = {"DBUS_SESSION_BUS_ADDRESS", "LOCALDOMAIN", "RES_OPTIONS", NULL};
    return g_strv_contains(names, name);
}

static bool is_withheld(const Setup *setup, const char *name, const char *value) {
    if (!value[0] || setup_keeps_variable(setup, name))
        return false;
    return secrets_in_variable(name, value) || setup_variable_is_servers(setup, name);
}

static bool git_setting_is_withheld(const Setup *setup, const char *key_name, const char *value_name) {
    const char *key = g_getenv(key_name);
    const char *value = g_getenv(value_name);
    if (setup_keeps_variable(setup, key_name) || setup_keeps_variable(setup, value_name))
        return false;
    return secrets_in_git_setting(key, value);
}

/*
 * git takes settings from numbered pairs of variables, and stops if one below GIT_CONFIG_COUNT is missing. So a pair
 * goes as a whole, and those after it move up. Adds the names of all pairs to `settled`.
 */
static void pass_git_settings(const Setup *setup, GStrv *passed, GStrvBuilder *withheld, GHashTable *settled) {
    const char *count_text = g_getenv(GIT_COUNT);
    guint64 count = count_text ? g_ascii_strtoull(count_text, NULL, 10) : 0;
    guint64 dropped = 0;

    for (guint64 i = 0; i < count; i++) {
        g_autofree char *key = g_strdup_printf(GIT_KEY, i);
        g_autofree char *value = g_strdup_printf(GIT_VALUE, i);
        if (!g_getenv(key) || !g_getenv(value))
            break;

        g_hash_table_add(settled, g_strdup(key));
        g_hash_table_add(settled, g_strdup(value));
        if (git_setting_is_withheld(setup, key, value)) {
            g_strv_builder_add_many(withheld, key, value, NULL);
            dropped++;
            continue;
        }

        g_autofree char *new_key = g_strdup_printf(GIT_KEY, i - dropped);
        g_autofree char *new_value = g_strdup_printf(GIT_VALUE, i - dropped);
        set(passed, new_key, g_getenv(key));
        set(passed, new_value, g_getenv(value));
    }

    if (dropped == 0)
        return;

    g_autofree char *new_count = g_strdup_printf("%" G_GUINT64_FORMAT, count - dropped);
    set(passed, GIT_COUNT, new_count);
    g_hash_table_add(settled, g_strdup(GIT_COUNT));
}

/* A tool that finds a stand-in, or the name of a key file that is not there, does not go on to its other logins. */
static bool gets_stand_in(const Setup *setup, const char *name, const char *value) {
    for (guint i = 0; i < setup->left_out->len; i++) {
        if (fnmatch(setup->left_out->pdata[i], name, 0) == 0)
            return false;
    }
    return value[0] != '/' || access(value, F_OK) < 0;
}

static void pass_stand_in(Vault *vault, GStrvBuilder *passed, const char *name, const char *value) {
    g_autofree char *masked = masking_variable(vault, name, value);
    if (!masked)
        return;

    g_autofree char *variable = g_strjoin("=", name, masked, NULL);
    g_strv_builder_add(passed, variable);
}

static Environment without_secrets(const Setup *setup, Vault *vault) {
    g_autoptr(GStrvBuilder) passed = g_strv_builder_new();
    g_autoptr(GStrvBuilder) withheld = g_strv_builder_new();
    g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) git_settings = g_new0(char *, 1);
    pass_git_settings(setup, &git_settings, withheld, settled);

    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchrnul(*variable, '=');
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        if (g_hash_table_contains(settled, name) || is_useless_in_run(name))
            continue;

        const char *value = *equals ? equals + 1 : "";
        if (!is_withheld(setup, name, value)) {
            g_strv_builder_add(passed, *variable);
            continue;
        }

        g_strv_builder_add(withheld, name);
        if (gets_stand_in(setup, name, value))
            pass_stand_in(vault, passed, name, value);
    }
    g_strv_builder_addv(passed, (const char **)git_settings);

    g_auto(GStrv) names = g_strv_builder_end(withheld);
    return (Environment){g_strv_builder_end(passed), g_strjoinv(" ", names)};
}

static void add_defaults(GStrv *variables, const Setup *setup) {
    for (char **variable = setup->defaults; variable && *variable; variable++) {
        g_auto(GStrv) name_and_value = g_strsplit(*variable, "=", 2);
        set_if_unset(variables, name_and_value[0], name_and_value[1]);
    }
}

/* The shim comes last, so that the user's own preloads see a call first. */
static void add_shim(GStrv *variables) {
    /* LD_PRELOAD cannot quote these characters. Without the shim, a run is only slower. */
    g_autofree char *shim = places_helper("libaskfirst-shim.so");
    if (strpbrk(shim, " :"))
        return;

    const char *others = g_environ_getenv(*variables, "LD_PRELOAD");
    g_autofree char *list = others && others[0] ? g_strconcat(others, ":", shim, NULL) : g_strdup(shim);
    set(variables, "LD_PRELOAD", list);
}

static void put_first_on_path(GStrv *variables, const char *folder) {
    const char *others = g_environ_getenv(*variables, "PATH");
    g_autofree char *path = g_strconcat(folder, ":", others ? others : USUAL_PATH, NULL);
    set(variables, "PATH", path);
}

/* The user's options come first, since the last one holds, and the user's folders last, since the first is written. */
static char *cache_value(const Cache *cache, const char *users) {
    bool has_users = users && users[0];
    if (cache->prefix && has_users)
        return g_strconcat(users, " ", cache->prefix, cache->own, NULL);
    if (cache->prefix)
        return g_strconcat(cache->prefix, cache->own, NULL);
    if (cache->is_list && has_users)
        return g_strconcat(cache->own, ":", users, NULL);
    return g_strdup(cache->own);
}

static void point_at_cache(GStrv *variables, const char *name, const Cache *cache) {
    g_autofree char *value = cache_value(cache, g_environ_getenv(*variables, name));
    set(variables, name, value);
}

static void add_cache(GStrv *variables, const Cache *cache) {
    point_at_cache(variables, cache->variable, cache);
    if (cache->also)
        point_at_cache(variables, cache->also, cache);
    if (cache->yours_variable && cache->users)
        set(variables, cache->yours_variable, cache->users);

    g_autofree char *wrapper_folder = cache->wrapper ? command_wrapper_folder(cache->wrapper) : NULL;
    if (wrapper_folder)
        put_first_on_path(variables, wrapper_folder);
}

static void add_caches(GStrv *variables, const Setup *setup) {
    for (guint i = 0; i < setup->caches->len; i++) {
        const Cache *cache = setup->caches->pdata[i];
        if (cache->own)
            add_cache(variables, cache);
    }
}

static void add_browser(GStrv *variables) {
    g_autofree char *directory = places_helper("bin");
    put_first_on_path(variables, directory);

    /* A program that brings its own xdg-open heeds BROWSER only on an unknown desktop. */
    g_autofree char *opener = places_helper("bin/xdg-open");
    set(variables, "XDG_CURRENT_DESKTOP", "X-Generic");
    set(variables, "BROWSER", opener);
}

/* A denial tells the model to run askfirst, which the user may have started by its path. */
static void add_own_program(GStrv *variables) {
    g_autofree char *found = g_find_program_in_path("askfirst");
    if (found)
        return;

    g_autofree char *program = places_program();
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *path = g_strconcat(g_environ_getenv(*variables, "PATH"), ":", folder, NULL);
    set(variables, "PATH", path);
}

Environment environment_for_run(const Setup *setup, Vault *vault, const char *run_id, const char *temporary) {
    Environment environment = without_secrets(setup, vault);
    GStrv *variables = &environment.variables;
    add_defaults(variables, setup);
    add_shim(variables);
    add_caches(variables, setup);
    add_browser(variables);
    if (setup->has_commands)
        add_own_program(variables);

    set(variables, "TMPDIR", temporary);
    set(variables, "TMUX_TMPDIR", temporary);
    set(variables, "ASKFIRST_WITHHELD", environment.withheld);
    set(variables, "ASKFIRST_RUN", run_id);
    return environment;
}
