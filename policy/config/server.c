#include "policy/config/server.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_SERVER_NAME = 32 };

void server_free(gpointer server) {
    Server *owned = server;
    g_free(owned->name);
    g_free(owned->origin);
    g_ptr_array_unref(owned->commands);
    g_ptr_array_unref(owned->variables);
    g_free(owned);
}

bool server_name_check(const char *name, GError **error) {
    size_t length = strlen(name);
    if (length == 0 || length > MAX_SERVER_NAME || strspn(name, G_CSET_a_2_z G_CSET_DIGITS "._-") != length)
        return fail(error, "bad server name '%s': use up to %d small letters, digits and . _ -", name, MAX_SERVER_NAME);

    return true;
}

Server *servers_named(const GPtrArray *servers, const char *name) {
    for (guint i = 0; i < servers->len; i++) {
        Server *server = servers->pdata[i];
        if (g_str_equal(server->name, name))
            return server;
    }
    return NULL;
}

Server *servers_obtain(GPtrArray *servers, const char *name, const char *origin) {
    Server *server = servers_named(servers, name);
    if (server)
        return server;

    server = g_new0(Server, 1);
    server->name = g_strdup(name);
    server->origin = g_strdup(origin);
    server->commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    server->variables = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(servers, server);
    return server;
}

bool server_add_command(Server *server, const char *text, GError **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL) || !words[0])
        return fail(error, "write the server's program and all its arguments, quoted as for a shell");

    for (char **word = words; *word; word++) {
        if (!g_str_has_prefix(*word, "~/"))
            continue;

        g_autofree char *written = *word;
        *word = g_build_filename(places_home(), written + 1, NULL);
    }
    if (strchr(words[0], '/') && words[0][0] != '/')
        return fail(error, "name the server's program as it is on PATH, or by its whole path");

    g_ptr_array_add(server->commands, g_steal_pointer(&words));
    return true;
}

bool server_gets_variable(const Server *server, const char *name) {
    for (guint i = 0; i < server->variables->len; i++)
        if (fnmatch(server->variables->pdata[i], name, 0) == 0)
            return true;
    return false;
}

/* The program is looked up on askfirst's own PATH, since the agent's may lead elsewhere. */
static bool is_started_by(char *const *words, const char *program, char *const *argv) {
    if (!g_strv_equal((const char *const *)words + 1, (const char *const *)argv + 1))
        return false;

    g_autofree char *found = g_find_program_in_path(words[0]);
    if (!found || found[0] != '/')
        return false;

    g_autofree char *canonical = path_canonical(found, NULL);
    return g_str_equal(canonical, program);
}

const Server *servers_find(const GPtrArray *servers, const char *program, char *const *argv) {
    if (!program || !argv[0])
        return NULL;

    for (guint i = 0; i < servers->len; i++) {
        const Server *server = servers->pdata[i];
        for (guint j = 0; j < server->commands->len; j++)
            if (is_started_by(server->commands->pdata[j], program, argv))
                return server;
    }
    return NULL;
}
