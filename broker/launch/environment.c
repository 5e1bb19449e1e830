#include "broker/launch/environment.h"

#include "base/places.h"
#include "policy/rules/secrets.h"

#include <string.h>

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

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

static Environment without_secrets(const Setup *setup) {
    g_autoptr(GStrvBuilder) passed = g_strv_builder_new();
    g_autoptr(GStrvBuilder) withheld = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchrnul(*variable, '=');
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        if (secrets_in_variable(name, equals) && !setup_keeps_variable(setup, name))
            g_strv_builder_add(withheld, name);
        else if (!is_useless_in_run(name))
            g_strv_builder_add(passed, *variable);
    }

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

static void add_caches(GStrv *variables, const Setup *setup) {
    for (guint i = 0; i < setup->caches->len; i++) {
        g_auto(GStrv) name_and_prefix = g_strsplit(setup->caches->pdata[i], "=", 2);
        const char *name = name_and_prefix[0];
        const char *prefix = name_and_prefix[1] ? name_and_prefix[1] : "";
        g_autofree char *folder = g_ascii_strdown(name, -1);
        g_autofree char *value = g_strconcat(prefix, setup->cache, "/", folder, NULL);

        if (setup_keeps_variable(setup, name))
            set_if_unset(variables, name, value);
        else
            set(variables, name, value);
    }
}

static void add_browser(GStrv *variables) {
    const char *users_path = g_getenv("PATH");
    g_autofree char *directory = places_helper("bin");
    g_autofree char *path = g_strconcat(directory, ":", users_path ? users_path : USUAL_PATH, NULL);
    set(variables, "PATH", path);

    /* A program that brings its own xdg-open heeds BROWSER only on an unknown desktop. */
    g_autofree char *opener = places_helper("bin/xdg-open");
    set(variables, "XDG_CURRENT_DESKTOP", "X-Generic");
    set(variables, "BROWSER", opener);
}

Environment environment_for_run(const Setup *setup, const char *run_id, const char *temporary) {
    Environment environment = without_secrets(setup);
    GStrv *variables = &environment.variables;
    add_defaults(variables, setup);
    add_shim(variables);
    add_caches(variables, setup);
    add_browser(variables);

    set(variables, "TMPDIR", temporary);
    set(variables, "TMUX_TMPDIR", temporary);
    set(variables, "ASKFIRST_WITHHELD", environment.withheld);
    set(variables, "ASKFIRST_RUN", run_id);
    return environment;
}
