/*
 * This stands first on a run's PATH as ssh, scp and sftp. It tells the broker where ssh is going, so that one prompt
 * can cover both the connection and the login, and then becomes the real program. It is only a convenience: what the
 * broker signs depends on the host's own proof.
 */
#include "secrets/ssh/client.h"
#include "secrets/ssh/command_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_NOT_FOUND = 127, EXIT_SSH_ERROR = 255 };

/* Otherwise another wrapper on PATH, which looks for the next ssh as this one does, would come back here. */
static void leave_path(const char *own_path) {
    g_autofree char *own_folder = g_path_get_dirname(own_path);
    const char *path = g_getenv("PATH");
    if (!path)
        return;

    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *resolved = realpath(*folder, NULL);
        if (g_strcmp0(resolved, own_folder) != 0)
            g_strv_builder_add(others, *folder);
    }

    g_auto(GStrv) kept = g_strv_builder_end(others);
    g_autofree char *joined = g_strjoinv(":", kept);
    g_setenv("PATH", joined, TRUE);
}

/* The lines that ssh -G prints: each has a keyword in lower case, a space and a value. */
static GStrv read_settings(char **arguments) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "ssh", "-G", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    /* If this fails, so does the real ssh, which then says why. */
    g_autofree char *output = NULL;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL,
                 NULL);
    return g_strsplit(output ? output : "", "\n", -1);
}

static const char *find_setting(GStrv settings, const char *keyword) {
    size_t length = strlen(keyword);
    for (char **line = settings; *line; line++)
        if (strncmp(*line, keyword, length) == 0 && (*line)[length] == ' ')
            return *line + length + 1;
    return NULL;
}

/* False if the user has refused. */
static bool announce(char **arguments) {
    g_auto(GStrv) settings = read_settings(arguments);
    const char *user = find_setting(settings, "user");
    const char *host = find_setting(settings, "hostname");
    const char *port = find_setting(settings, "port");
    if (!user || !host || !port)
        return true;

    const char *alias = find_setting(settings, "hostkeyalias");
    bool has_proxy = find_setting(settings, "proxyjump") || find_setting(settings, "proxycommand");

    g_autoptr(GByteArray) request = agent_extension_new(EXTENSION_DESTINATION);
    ssh_put_string(request, ssh_bytes_of_text(user));
    ssh_put_string(request, ssh_bytes_of_text(alias ? alias : host));
    ssh_put_u32(request, alias ? SSH_PORT : ssh_port_of(port));
    ssh_put_byte(request, !alias && !has_proxy);

    /* Without the agent, ssh may still get in by other means. */
    return agent_extension_call(request) <= 0;
}

static bool mentions(char **arguments, const char *keyword) {
    for (char **argument = arguments; *argument; argument++)
        if (strcasestr(*argument, keyword))
            return true;
    return false;
}

/* These settings would each lead ssh to something of the user's that asks. What the command line says stands. */
static void add_overrides(GStrvBuilder *builder, char **arguments) {
    static const char *const overrides[][2] = {
        {"IdentityAgent", "SSH_AUTH_SOCK"},
        {"ControlPath", "none"},
        {"UpdateHostKeys", "no"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(overrides); i++) {
        g_autofree char *option = g_strdup_printf("-o%s=%s", overrides[i][0], overrides[i][1]);
        if (!mentions(arguments, overrides[i][0]))
            g_strv_builder_add(builder, option);
    }
}

static bool is_for_brokers_agent(char **arguments) {
    const char *agent = g_getenv(AGENT_VARIABLE);
    if (!agent || g_strcmp0(agent, g_getenv("SSH_AUTH_SOCK")) != 0)
        return false;

    g_auto(SshDestination) destination = ssh_destination_of((const char *const *)arguments);
    return destination.host && !destination.stays_here;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    g_autofree char *name = g_path_get_basename(argv[0]);
    g_autofree char *own_path = realpath("/proc/self/exe", NULL);
    if (!own_path) {
        fprintf(stderr, "askfirst: cannot read /proc/self/exe: %s\n", g_strerror(errno));
        return EXIT_SSH_ERROR;
    }
    leave_path(own_path);

    /* scp and sftp start ssh by its full path unless told otherwise, and ssh starts a jump host's by its own name. */
    char **arguments = argv + 1;
    bool copies_files = g_str_equal(name, "scp") || g_str_equal(name, "sftp");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (copies_files)
        g_strv_builder_add_many(builder, name, "-S", NULL);
    g_strv_builder_add(builder, own_path);

    if (!copies_files && is_for_brokers_agent(arguments)) {
        if (!announce(arguments))
            return EXIT_SSH_ERROR;
        add_overrides(builder, arguments);
    }

    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) real_argv = g_strv_builder_end(builder);
    const char *program = copies_files ? name : "ssh";
    execvp(program, real_argv);
    fprintf(stderr, "askfirst: cannot run %s: %s\n", program, g_strerror(errno));
    return EXIT_NOT_FOUND;
}
