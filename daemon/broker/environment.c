#include "daemon/broker/environment.h"

#include "policy/places.h"
#include "policy/secrets.h"

#include <string.h>

static bool is_kept(const Broker *broker, const char *name) {
    GStrv kept = broker->options->kept_variables;
    return kept && g_strv_contains((const char *const *)kept, name);
}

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
        environment = g_environ_setenv(environment, parts[0], value, !is_kept(broker, parts[0]));
    }
    return environment;
}

GStrv environment_for_run(const Broker *broker, const char *temporary) {
    g_autoptr(GStrvBuilder) passed = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchrnul(*variable, '=');
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        if (is_kept(broker, name) ||
            !(secrets_in_variable(name, equals) || g_str_equal(name, "DBUS_SESSION_BUS_ADDRESS")))
            g_strv_builder_add(passed, *variable);
    }
    GStrv environment = add_caches(add_shim(g_strv_builder_end(passed)), broker);
    environment = g_environ_setenv(environment, "TMPDIR", temporary, TRUE);
    environment = g_environ_setenv(environment, "TMUX_TMPDIR", temporary, TRUE);
    return g_environ_setenv(environment, "ASKFIRST_RUN", broker->id, TRUE);
}
