#include "daemon/server.h"

#include "daemon/methods/brokers.h"
#include "daemon/methods/manager.h"
#include "protocol/protocol.h"

#include <glib-unix.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum {
    IDLE_EXIT_MS = 10 * 60 * 1000,
    SPARE_DESCRIPTORS = 64, /* for the database, prompts, and GLib, which aborts when it gets none */
    ACCEPT_PAUSE_MS = 100,
};

struct Server {
    Service *service;
    GMainLoop *loop;
    GSList *listeners;
    guint holds; /* one for each connection, and for each server_hold() */
    guint idle_timer;
};

typedef void (*AcceptFunc)(Service *service, int fd, void (*on_end)(void *data), void *data);

typedef struct {
    Server *server;
    int fd;
    guint source; /* the watch on `fd`, or the timer that ends a pause */
    AcceptFunc accept;
} Listener;

static gboolean on_idle(gpointer data) {
    Server *server = data;

    /* Only this process knows the requests that the user has missed, and the entries that wait for room. */
    if (requests_have_unanswered(server->service->requests) || log_has_unwritten(server->service->log))
        return G_SOURCE_CONTINUE;

    server->idle_timer = 0;
    g_main_loop_quit(server->loop);
    return G_SOURCE_REMOVE;
}

static void start_idle_timer(Server *server) {
    server->idle_timer = g_timeout_add(IDLE_EXIT_MS, on_idle, server);
}

void server_hold(Server *server) {
    server->holds++;
    g_clear_handle_id(&server->idle_timer, g_source_remove);
}

static void on_connection_end(void *data) {
    Server *server = data;
    server->holds--;
    if (server->holds == 0)
        start_idle_timer(server);
}

Server *server_new(Service *service, GMainLoop *loop) {
    Server *server = g_new0(Server, 1);
    server->service = service;
    server->loop = loop;
    start_idle_timer(server);
    return server;
}

static void listener_free(gpointer data) {
    Listener *listener = data;
    g_source_remove(listener->source);
    close(listener->fd);
    g_free(listener);
}

/* The kernel gives out the lowest free number, so a high one means that few are left. */
static bool leaves_spare_descriptors(int fd) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return false;
    return (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

static void listener_watch(gpointer data);

static gboolean on_incoming(int listening, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Listener *listener = data;
    Server *server = listener->server;

    /* The caller then starts another daemon, on whatever database is there now. */
    if (store_has_moved(server->service->store)) {
        g_slist_free_full(g_steal_pointer(&server->listeners), listener_free);
        g_main_loop_quit(server->loop);
        return G_SOURCE_CONTINUE;
    }

    /* A connection that cannot be accepted stays in the backlog, and without a pause the loop would spin. */
    AUTO_FD int fd = accept4(listening, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) {
        listener->source = g_timeout_add_once(ACCEPT_PAUSE_MS, listener_watch, listener);
        return G_SOURCE_REMOVE;
    }
    if (!leaves_spare_descriptors(fd))
        return G_SOURCE_CONTINUE;

    server_hold(server);
    listener->accept(server->service, fd_steal(&fd), on_connection_end, server);
    return G_SOURCE_CONTINUE;
}

static void listener_watch(gpointer data) {
    Listener *listener = data;
    listener->source = g_unix_fd_add(listener->fd, G_IO_IN, on_incoming, listener);
}

static bool listen_at(Server *server, int directory_fd, const char *name, AcceptFunc accept, GError **error) {
    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return fail_errno(error, "askfirstd cannot make its socket");

    unlinkat(directory_fd, name, 0);
    struct sockaddr_un address = protocol_socket_address(directory_fd, name);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return fail_errno(error, "askfirstd cannot make its socket");
    if (listen(fd, SOMAXCONN) < 0)
        return fail_errno(error, "askfirstd cannot listen on its socket");

    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){.server = server, .fd = fd_steal(&fd), .accept = accept};
    server->listeners = g_slist_prepend(server->listeners, listener);
    listener_watch(listener);
    return true;
}

bool server_listen(Server *server, int directory_fd, GError **error) {
    if (!listen_at(server, directory_fd, SOCKET_BROKERS, brokers_accept, error))
        return false;
    return listen_at(server, directory_fd, SOCKET_MANAGER, manager_accept, error);
}
