#include "broker/exec/command_environment.h"

#include "broker/lend/trust.h"
#include "policy/rules/secret_target.h"
#include "policy/rules/secrets.h"

#include <string.h>

/* A shorter value could turn up in another variable by chance. */
enum { SHORTEST_KEY = 8 };

struct CommandEnvironment {
    const Setup *setup;
    GStrv run;
    GPtrArray *keys; /* the secret values of the private variables */
};

static char *name_of(const char *variable) {
    return g_strndup(variable, strcspn(variable, "="));
}

static const char *value_of(const char *variable) {
    const char *equals = strchr(variable, '=');
    return equals ? equals + 1 : "";
}

CommandEnvironment *command_environment_new(const Setup *setup, char *const *run) {
    CommandEnvironment *environment = g_new0(CommandEnvironment, 1);
    environment->setup = setup;
    environment->run = g_strdupv((GStrv)run);
    environment->keys = g_ptr_array_new();

    for (char **variable = environment->run; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        const char *value = value_of(*variable);
        if (setup_variable_is_private(setup, name) && strlen(value) >= SHORTEST_KEY && secrets_in_variable(name, value))
            g_ptr_array_add(environment->keys, (char *)value);
    }
    return environment;
}

/* An agent may copy its key into another variable, and a server's settings can tell it to. */
static bool is_private(const CommandEnvironment *environment, const char *variable) {
    g_autofree char *name = name_of(variable);
    if (setup_variable_is_private(environment->setup, name))
        return true;

    for (guint i = 0; i < environment->keys->len; i++)
        if (strstr(value_of(variable), environment->keys->pdata[i]))
            return !setup_shares_variable(environment->setup, name);
    return false;
}

/* The server's settings may pass the variable on under another name, where it holds the stand-in. */
static void give_real_value(const CommandEnvironment *environment, GStrv *variables, const char *name,
                            const char *value) {
    const char *stand_in = g_environ_getenv(environment->run, name);
    for (char **variable = *variables; stand_in && strlen(stand_in) >= SHORTEST_KEY && *variable; variable++) {
        if (!g_str_equal(value_of(*variable), stand_in))
            continue;

        g_autofree char *other = name_of(*variable);
        g_free(*variable);
        *variable = g_strjoin("=", other, value, NULL);
    }
    *variables = g_environ_setenv(*variables, name, value, TRUE);
}

static void add_servers_own(const CommandEnvironment *environment, GStrv *variables, const Server *server) {
    for (char **variable = environ; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        if (server_gets_variable(server, name))
            give_real_value(environment, variables, name, value_of(*variable));
    }
}

static void restore(const CommandEnvironment *environment, GStrv *variables, const char *name) {
    const char *value = g_environ_getenv(environment->run, name);
    if (value && !setup_variable_is_private(environment->setup, name))
        *variables = g_environ_setenv(*variables, name, value, FALSE);
}

/* Some agents pass hardly any variable to a server. To use a lent secret, it needs the stand-in and the lender's CA. */
static void add_means_to_borrow(const CommandEnvironment *environment, GStrv *variables, const Server *server,
                                const Policy *policy) {
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!kind_is_secret(rule->kind) || g_strcmp0(rule->server, server->name) != 0)
            continue;

        g_auto(SecretTarget) target = secret_target_split(rule->target);
        restore(environment, variables, target.name);
    }

    for (char **variable = environment->run; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        if (trust_sets_variable(name))
            restore(environment, variables, name);
    }
}

GStrv command_environment_make(const CommandEnvironment *environment, char *const *given, const Server *server,
                               const Policy *policy) {
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char *const *variable = given; *variable; variable++)
        if (!is_private(environment, *variable))
            g_strv_builder_add(kept, *variable);

    GStrv variables = g_strv_builder_end(kept);
    if (!server)
        return variables;

    add_means_to_borrow(environment, &variables, server, policy);
    add_servers_own(environment, &variables, server);
    return variables;
}
