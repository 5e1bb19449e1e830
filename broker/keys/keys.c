#include "broker/keys/keys.h"

#include "base/places.h"
#include "broker/keys/filter.h"
#include "broker/keys/gpg.h"
#include "broker/report/notices.h"
#include "protocol/wording/words.h"
#include "secrets/ssh/client.h"

#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The dot keeps it from a script that empties TMPDIR. */
#define SOCKET_NAME ".ssh-agent"

enum { MAX_PEERS = 128 };

struct Keys {
    Filter filter;
    SshFiles *files;
    char *socket_path;
    atomic_int peers;
};

typedef struct {
    Keys *keys;
    Peer *peer;
} Service;

static gpointer serve(gpointer data) {
    g_autofree Service *service = data;
    if (peer_identify(service->peer))
        filter_serve(&service->keys->filter, service->peer);

    peer_finish(service->peer);
    service->keys->peers--;
    return NULL;
}

/* Each peer gets a thread, since a request may wait for the user. */
static gboolean on_connection(int listener, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Keys *keys = data;
    AUTO_FD int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return G_SOURCE_CONTINUE;
    if (keys->peers >= MAX_PEERS) {
        notice_once("this run has %d connections to its ssh agent, which is the limit; further ones fail", MAX_PEERS);
        return G_SOURCE_CONTINUE;
    }

    Service *service = g_new(Service, 1);
    *service = (Service){keys, peer_new(fd_steal(&fd), keys->filter.consent->asker->link)};
    keys->peers++;

    g_autoptr(GThread) thread = g_thread_try_new(NULL, serve, service, NULL);
    if (!thread) {
        peer_finish(service->peer);
        keys->peers--;
        g_free(service);
    }
    return G_SOURCE_CONTINUE;
}

static int listen_at(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);

    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0)
        return -1;
    if (bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 || listen(fd, MAX_PEERS) < 0)
        return -1;
    return fd_steal(&fd);
}

static void set(GStrv *variables, const char *name, const char *value) {
    *variables = g_environ_setenv(*variables, name, value, TRUE);
}

/* A login shell may reset PATH, so git is told of the wrapper too. Its core.sshCommand still comes first. */
static void add_wrapper(GStrv *variables) {
    const char *path = g_environ_getenv(*variables, "PATH");
    g_autofree char *ssh = g_find_program_in_path("ssh");
    if (!path || !ssh)
        return;

    g_autofree char *folder = places_helper("wrappers/ssh");
    g_autofree char *new_path = g_strconcat(folder, ":", path, NULL);
    set(variables, "PATH", new_path);

    g_autofree char *wrapper = g_build_filename(folder, "ssh", NULL);
    *variables = g_environ_setenv(*variables, "GIT_SSH", wrapper, FALSE);
}

Keys *keys_new(const SecretsPlan *plan, SshFiles *files) {
    Keys *keys = g_new0(Keys, 1);
    keys->filter = (Filter){plan->consent, destinations_new()};
    keys->files = files;

    g_autofree char *path = g_build_filename(plan->temporary, SOCKET_NAME, NULL);
    int listener = listen_at(path);
    if (listener < 0) {
        words_say("this run cannot use your ssh and gpg keys, since %s cannot be made: %s", path, g_strerror(errno));
        return keys;
    }
    g_unix_fd_add(listener, G_IO_IN, on_connection, keys);

    set(plan->variables, AGENT_VARIABLE, path);
    gpg_prepare(plan);

    /* --env SSH_AUTH_SOCK gives the run the user's own agent, whose socket then asks like any other. */
    if (!setup_keeps_variable(plan->setup, "SSH_AUTH_SOCK")) {
        set(plan->variables, "SSH_AUTH_SOCK", path);
        *plan->variables = g_environ_unsetenv(*plan->variables, "SSH_AGENT_PID");
        add_wrapper(plan->variables);
    }

    keys->socket_path = g_steal_pointer(&path);
    return keys;
}

const char *keys_socket_path(const Keys *keys) {
    return keys->socket_path;
}

void keys_before_exec(Keys *keys, const char *program) {
    if (!ssh_files_is_client(program))
        return;

    g_autoptr(Inventory) inventory = inventory_take(keys->filter.consent->asker);
    inventory_publish(inventory, keys->files);
}
