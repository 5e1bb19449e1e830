#include "broker/launch/environment.h"

#include "base/places.h"
#include "policy/rules/secrets.h"

#include <string.h>

/* It comes last, so that the user's own preloads see a call first. */
static GStrv add_shim(GStrv environment) {
    g_autofree char *shim = places_helper("libaskfirst-shim.so");
    if (strpbrk(shim, " :")) /* LD_PRELOAD cannot quote these; the run is only slower without it. */
        return environment;
    const char *others = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *list = others && others[0] ? g_strconcat(others, ":", shim, NULL) : g_strdup(shim);
    return g_environ_setenv(environment, "LD_PRELOAD", list, TRUE);
}

static GStrv add_caches(GStrv environment, const Broker *broker) {
    const Setup *setup = broker->setup;
    for (guint i = 0; i < setup->caches->len; i++) {
        g_auto(GStrv) parts = g_strsplit(setup->caches->pdata[i], "=", 2);
        g_autofree char *folder = g_ascii_strdown(parts[0], -1);
        g_autofree char *value = g_strconcat(parts[1] ?: "", setup->cache, "/", folder, NULL);
        environment = g_environ_setenv(environment, parts[0], value, !setup_keeps_variable(setup, parts[0]));
    }
    return environment;
}

static GStrv add_defaults(GStrv environment, const Setup *setup) {
    for (char **variable = setup->defaults; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], FALSE);
    }
    return environment;
}

static GStrv add_browser(GStrv environment) {
    g_autofree char *directory = places_helper("bin");
    g_autofree char *opener = places_helper("bin/xdg-open");
    g_autofree char *path = g_strconcat(directory, ":", g_getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", NULL);
    environment = g_environ_setenv(environment, "PATH", path, TRUE);
    /* A program that brings its own xdg-open heeds BROWSER only on an unknown desktop. */
    environment = g_environ_setenv(environment, "XDG_CURRENT_DESKTOP", "X-Generic", TRUE);
    return g_environ_setenv(environment, "BROWSER", opener, TRUE);
}

GStrv environment_for_run(Broker *broker, const char *temporary) {
    static const char *const useless[] = {"DBUS_SESSION_BUS_ADDRESS", "LOCALDOMAIN", "RES_OPTIONS", NULL};
    g_autoptr(GStrvBuilder) passed = g_strv_builder_new();
    GString *withheld = g_string_new("");
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchrnul(*variable, '=');
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        if (secrets_in_variable(name, equals) && !setup_keeps_variable(broker->setup, name))
            g_string_append_printf(withheld, withheld->len ? " %s" : "%s", name);
        else if (!g_strv_contains(useless, name))
            g_strv_builder_add(passed, *variable);
    }
    broker->withheld = g_string_free(withheld, FALSE);

    GStrv environment = add_defaults(g_strv_builder_end(passed), broker->setup);
    environment = add_browser(add_caches(add_shim(environment), broker));
    environment = g_environ_setenv(environment, "TMPDIR", temporary, TRUE);
    environment = g_environ_setenv(environment, "TMUX_TMPDIR", temporary, TRUE);
    environment = g_environ_setenv(environment, "ASKFIRST_WITHHELD", broker->withheld, TRUE);
    return g_environ_setenv(environment, "ASKFIRST_RUN", broker->id, TRUE);
}
