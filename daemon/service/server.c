#include "daemon/service/server.h"

#include "daemon/interface.h"
#include "daemon/service/audit.h"
#include "daemon/service/chain.h"
#include "daemon/service/grants.h"
#include "daemon/service/requests.h"
#include "daemon/service/runs.h"
#include "daemon/service/scratch.h"
#include "daemon/service/search.h"

enum { IDLE_EXIT_MS = 10 * 60 * 1000 };

struct Server {
    Service *service;
    GMainLoop *loop;
    GSocketService *sockets;
    char *guid;
    guint connections;
    guint idle_exit;
};

static const struct {
    const char *name;
    Method method;
    bool needs_run;
} methods[] = {
    {"ListPending", requests_on_list, false}, {"Answer", requests_on_answer, false},
    {"ListGrants", grants_on_list, false},    {"AddGrant", grants_on_add, false},
    {"Revoke", grants_on_revoke, false},      {"ListRuns", runs_on_list, false},
    {"StopRun", runs_on_stop, false},         {"ListLog", search_on_list, false},
    {"VerifyLog", chain_on_verify, false},    {"Register", runs_on_register, false},
    {"SetFloor", runs_on_set_floor, true},    {"GetGrants", grants_on_get, true},
    {"Ask", requests_on_ask, true},           {"Withdraw", requests_on_withdraw, true},
    {"Record", audit_on_record, true},        {"ClaimScratch", scratch_on_claim, true},
    {"OwnsScratch", scratch_on_owns, true},
};

static bool dispatch(const char *name, const Message *message, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(methods[i].name, name) && (message->run || !methods[i].needs_run))
            return methods[i].method(message, error);
    return fail(error, "%s needs a registered run", name);
}

/* GDBus has checked the method's name and its arguments' types against the XML. */
static void on_call(GDBusConnection *connection, const char *sender G_GNUC_UNUSED, const char *path G_GNUC_UNUSED,
                    const char *interface G_GNUC_UNUSED, const char *name, GVariant *arguments,
                    GDBusMethodInvocation *invocation, gpointer data) {
    Server *server = data;
    Message message = {server->service, runs_on_connection(server->service, connection), arguments, invocation};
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
    Run *run = runs_on_connection(server->service, connection);
    if (run)
        runs_end(run);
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
    g_dbus_connection_register_object(connection, BUS_PATH, (GDBusInterfaceInfo *)&broker1_interface, &vtable, data,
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

Server *server_new(Service *service, GMainLoop *loop) {
    Server *server = g_new0(Server, 1);
    server->service = service;
    server->loop = loop;
    server->guid = g_dbus_generate_guid();
    server->sockets = g_socket_service_new();
    g_socket_listener_set_backlog(G_SOCKET_LISTENER(server->sockets), 256);
    g_signal_connect(server->sockets, "incoming", G_CALLBACK(on_incoming), server);
    count_connection(server, 0);
    return server;
}

bool server_listen(Server *server, int directory_fd, GError **error) {
    g_autoptr(GSocketAddress) address = protocol_socket_address(directory_fd);
    unlinkat(directory_fd, "socket", 0);
    return g_socket_listener_add_address(G_SOCKET_LISTENER(server->sockets), address, G_SOCKET_TYPE_STREAM,
                                         G_SOCKET_PROTOCOL_DEFAULT, NULL, NULL, error);
}
