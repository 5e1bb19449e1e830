#include "daemon/client/client.h"

#include "policy/places.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { START_ATTEMPTS = 3 };

static GDBusConnection *connect_in(const char *directory) {
    AUTO_FD int fd = directory ? open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || st.st_uid != getuid())
        return NULL;

    g_autoptr(GSocketAddress) address = protocol_socket_address(fd);
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, 0, NULL);
    if (!socket || !g_socket_connect(socket, address, NULL, NULL))
        return NULL;
    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
    return g_dbus_connection_new_sync(G_IO_STREAM(stream), NULL, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT, NULL,
                                      NULL, NULL);
}

/* The daemon closes standard error once it listens, or finds that another does. Anything before that is a failure. */
static bool start_daemon(GError **error) {
    g_autofree char *program = places_helper("askfirstd");
    char *argv[] = {program, "--detach", NULL};
    AUTO_FD int messages = -1;
    if (!g_spawn_async_with_pipes("/", argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL, &messages,
                                  error))
        return false;

    char text[1024] = "";
    if (TEMP_FAILURE_RETRY(read(messages, text, sizeof text - 1)) > 0)
        return fail(error, "%s", g_strchomp(text));
    return true;
}

GDBusConnection *client_connect(GError **error) {
    g_autofree char *runtime_dir = places_runtime_dir();
    g_autofree char *state_dir = places_state_dir();

    for (int attempt = 0;; attempt++) {
        GDBusConnection *connection = connect_in(runtime_dir) ?: connect_in(state_dir);
        if (connection)
            return connection;
        if (attempt == START_ATTEMPTS)
            break;
        g_usleep((gulong)attempt * 100 * G_TIME_SPAN_MILLISECOND); /* An old daemon may be on its way out. */
        if (!start_daemon(error))
            return NULL;
    }
    g_set_error(error, ASKFIRST_ERROR, 0, "askfirstd does not answer on %s/socket; end that process and try again",
                state_dir);
    return NULL;
}

GVariant *client_call(GDBusConnection *connection, const char *interface, const char *method, GVariant *arguments,
                      GError **error) {
    GVariant *reply = g_dbus_connection_call_sync(connection, NULL, BUS_PATH, interface, method, arguments, NULL,
                                                  G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
    if (!reply && error)
        g_dbus_error_strip_remote_error(*error);
    return reply;
}
