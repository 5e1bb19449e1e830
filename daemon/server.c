#include "daemon/server.h"

#include "daemon/answers.h"
#include "daemon/brokers.h"
#include "daemon/chain.h"
#include "daemon/grants.h"
#include "daemon/interface.h"
#include "daemon/requests.h"
#include "daemon/runs.h"
#include "daemon/search.h"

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
    char *guid;
    guint connections;
    guint idle_exit;
};

typedef struct {
    Server *server;
    int fd;
    guint watch;
    void (*serve)(Server *server, int fd);
} Listener;

static bool on_watch(const Message *message, GError **error G_GNUC_UNUSED) {
    Service *service = message->service;
    GDBusConnection *connection = g_dbus_method_invocation_get_connection(message->invocation);
    if (g_list_find(service->connections, connection))
        service->watchers = g_list_prepend(service->watchers, connection);
    return message_reply(message, "()");
}

static const struct {
    const char *name;
    Method method;
} methods[] = {
    {"ListPending", requests_on_list}, {"Answer", answers_on_answer}, {"Watch", on_watch},
    {"ListGrants", grants_on_list},    {"AddGrant", grants_on_add},   {"Revoke", grants_on_revoke},
    {"ListRuns", runs_on_list},        {"StopRun", runs_on_stop},     {"ListLog", search_on_list},
    {"VerifyLog", chain_on_verify},
};

static bool dispatch(const char *name, const Message *message, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(methods[i].name, name))
            return methods[i].method(message, error);
    return fail(error, "%s is not implemented", name);
}

/* GDBus has checked the method's name and its arguments' types against the XML. */
static void on_call(GDBusConnection *connection G_GNUC_UNUSED, const char *sender G_GNUC_UNUSED,
                    const char *path G_GNUC_UNUSED, const char *interface G_GNUC_UNUSED, const char *name,
                    GVariant *arguments, GDBusMethodInvocation *invocation, gpointer data) {
    Server *server = data;
    Message message = {.service = server->service, .arguments = arguments, .invocation = invocation};
    g_autoptr(GError) error = NULL;
    if (!dispatch(name, &message, &error))
        invocation_fail(invocation, error);
}

static void count_connection(Server *server, int change) {
    server->connections += change;
    g_clear_handle_id(&server->idle_exit, g_source_remove);
    if (server->connections == 0)
        server->idle_exit = g_timeout_add_once(IDLE_EXIT_MS, (GSourceOnceFunc)g_main_loop_quit, server->loop);
}

static void on_closed(GDBusConnection *connection, gboolean by_peer G_GNUC_UNUSED, GError *error G_GNUC_UNUSED,
                      gpointer data) {
    Server *server = data;
    server->service->watchers = g_list_remove_all(server->service->watchers, connection);
    server->service->connections = g_list_remove(server->service->connections, connection);
    g_object_unref(connection);
    count_connection(server, -1);
}

static void on_authenticated(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer data) {
    static const GDBusInterfaceVTable vtable = {.method_call = on_call};
    Service *service = ((Server *)data)->service;
    GDBusConnection *connection = g_dbus_connection_new_finish(result, NULL);
    if (!connection) {
        count_connection(data, -1);
        return;
    }
    g_dbus_connection_register_object(connection, BUS_PATH, (GDBusInterfaceInfo *)&manager1_interface, &vtable, data,
                                      NULL, NULL);
    g_signal_connect(connection, "closed", G_CALLBACK(on_closed), data);
    service->connections = g_list_prepend(service->connections, connection);
    g_dbus_connection_start_message_processing(connection);
}

static void serve_manager(Server *server, int fd) {
    g_autoptr(GSocket) socket = g_socket_new_from_fd(fd, NULL);
    if (!socket) {
        close(fd);
        return;
    }
    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
    count_connection(server, +1);
    g_dbus_connection_new(G_IO_STREAM(stream), server->guid,
                          G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_SERVER |
                              G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_REQUIRE_SAME_USER |
                              G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING,
                          NULL, NULL, on_authenticated, server);
}

static void on_broker_gone(void *server) {
    count_connection(server, -1);
}

static void serve_broker(Server *server, int fd) {
    count_connection(server, +1);
    brokers_accept(server->service, fd, on_broker_gone, server);
}

static void listener_free(gpointer data) {
    g_autofree Listener *listener = data;
    g_source_remove(listener->watch);
    close(listener->fd);
}

static void listener_watch(gpointer data);

static gboolean on_incoming(int listening, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Listener *listener = data;
    Server *server = listener->server;
    if (store_has_moved(server->service->store)) { /* The caller starts another daemon, on what is there now. */
        g_slist_free_full(g_steal_pointer(&server->listeners), listener_free);
        g_main_loop_quit(server->loop);
        return G_SOURCE_CONTINUE;
    }

    AUTO_FD int fd = accept4(listening, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) {
        listener->watch = g_timeout_add_once(ACCEPT_PAUSE_MS, listener_watch, listener);
        return G_SOURCE_REMOVE;
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
        listener->serve(server, fd_steal(&fd));
    return G_SOURCE_CONTINUE;
}

static void listener_watch(gpointer data) {
    Listener *listener = data;
    listener->watch = g_unix_fd_add(listener->fd, G_IO_IN, on_incoming, listener);
}

Server *server_new(Service *service, GMainLoop *loop) {
    Server *server = g_new0(Server, 1);
    server->service = service;
    server->loop = loop;
    server->guid = g_dbus_generate_guid();
    count_connection(server, 0);
    return server;
}

void server_hold(Server *server) {
    count_connection(server, +1);
}

static bool listen_at(Server *server, int directory_fd, const char *name, void (*serve)(Server *server, int fd),
                      GError **error) {
    struct sockaddr_un address = protocol_socket_address(directory_fd, name);
    unlinkat(directory_fd, name, 0);
    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0)
        return fail_errno(error, "askfirstd cannot make its socket");
    Listener *listener = g_memdup2(&(Listener){server, fd_steal(&fd), 0, serve}, sizeof *listener);
    server->listeners = g_slist_prepend(server->listeners, listener);
    listener_watch(listener);
    return true;
}

bool server_listen(Server *server, int directory_fd, GError **error) {
    return listen_at(server, directory_fd, SOCKET_BROKERS, serve_broker, error) &&
           listen_at(server, directory_fd, SOCKET_MANAGER, serve_manager, error);
}
