#include "ui/cli/manager.h"

#include "protocol/client.h"

GDBusConnection *manager_connection(GError **error) {
    static GDBusConnection *connection;
    if (connection && g_dbus_connection_is_closed(connection))
        g_clear_object(&connection);
    if (!connection)
        connection = client_connect(error);
    return connection;
}

GVariant *manager_call(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    GDBusConnection *connection = manager_connection(error);
    return connection ? client_call(connection, method, held, error) : NULL;
}

GVariant *manager_list(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = manager_call(method, arguments, error);
    return reply ? g_variant_get_child_value(reply, 0) : NULL;
}

GVariant *manager_text(const char *typed) {
    return g_variant_new_take_string(g_utf8_make_valid(typed, -1));
}
