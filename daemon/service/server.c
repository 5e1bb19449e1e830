#include "daemon/service/server.h"

#include "daemon/interface.h"
#include "daemon/service/brokers.h"
#include "daemon/service/chain.h"
#include "daemon/service/grants.h"
#include "daemon/service/requests.h"
#include "daemon/service/runs.h"
#include "daemon/service/search.h"

#include <fcntl.h>

enum { IDLE_EXIT_MS = 10 * 60 * 1000 };

struct Server {
    Service *service;
    GMainLoop *loop;
    GSocketService *managers, *brokers;
    char *guid;
    guint connections;
    guint idle_exit;
};

static bool on_watch(const Message *message, GError **error G_GNUC_UNUSED) {
    message->service->watchers =
        g_list_prepend(message->service->watchers, g_dbus_method_invocation_get_connection(message->invocation));
    return message_reply(message, "()");
}

static const struct {
    const char *name;
    Method method;
} methods[] = {
    {"ListPending", requests_on_list}, {"Answer", requests_on_answer}, {"Watch", on_watch},
    {"ListGrants", grants_on_list},    {"AddGrant", grants_on_add},    {"Revoke", grants_on_revoke},
    {"ListRuns", runs_on_list},        {"StopRun", runs_on_stop},      {"ListLog", search_on_list},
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
    if (!dispatch(name, &message, &error)) {
        g_autofree char *text = g_utf8_make_valid(error->message, -1);
        g_dbus_method_invocation_return_error_literal(invocation, G_DBUS_ERROR, G_DBUS_ERROR_FAILED, text);
    }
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

static gboolean on_incoming(GSocketService *sockets G_GNUC_UNUSED, GSocketConnection *stream,
                            GObject *source G_GNUC_UNUSED, gpointer data) {
    Server *server = data;
    count_connection(server, +1);
    g_dbus_connection_new(G_IO_STREAM(stream), server->guid,
                          G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_SERVER |
                              G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_REQUIRE_SAME_USER |
                              G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING,
                          NULL, NULL, on_authenticated, server);
    return TRUE;
}

static void on_broker_gone(void *server) {
    count_connection(server, -1);
}

static gboolean on_broker(GSocketService *sockets G_GNUC_UNUSED, GSocketConnection *stream,
                          GObject *source G_GNUC_UNUSED, gpointer data) {
    Server *server = data;
    int fd = fcntl(g_socket_get_fd(g_socket_connection_get_socket(stream)), F_DUPFD_CLOEXEC, 0);
    count_connection(server, +1);
    brokers_accept(server->service, fd, on_broker_gone, server);
    return TRUE;
}

static GSocketService *sockets_new(Server *server, GCallback on_connection) {
    GSocketService *sockets = g_socket_service_new();
    g_socket_listener_set_backlog(G_SOCKET_LISTENER(sockets), 256);
    g_signal_connect(sockets, "incoming", on_connection, server);
    return sockets;
}

Server *server_new(Service *service, GMainLoop *loop) {
    Server *server = g_new0(Server, 1);
    server->service = service;
    server->loop = loop;
    server->guid = g_dbus_generate_guid();
    server->managers = sockets_new(server, G_CALLBACK(on_incoming));
    server->brokers = sockets_new(server, G_CALLBACK(on_broker));
    count_connection(server, 0);
    return server;
}

static bool listen_at(GSocketService *sockets, int directory_fd, const char *name, GError **error) {
    struct sockaddr_un native = protocol_socket_address(directory_fd, name);
    g_autoptr(GSocketAddress) address = g_socket_address_new_from_native(&native, sizeof native);
    unlinkat(directory_fd, name, 0);
    return g_socket_listener_add_address(G_SOCKET_LISTENER(sockets), address, G_SOCKET_TYPE_STREAM,
                                         G_SOCKET_PROTOCOL_DEFAULT, NULL, NULL, error);
}

bool server_listen(Server *server, int directory_fd, GError **error) {
    return listen_at(server->brokers, directory_fd, SOCKET_BROKERS, error) &&
           listen_at(server->managers, directory_fd, SOCKET_MANAGER, error);
}
