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
    /* Floating arguments have to be freed even if no call is made. */
    g_autoptr(GVariant) owned_arguments = arguments ? g_variant_ref_sink(arguments) : NULL;

    GDBusConnection *connection = manager_connection(error);
    if (!connection)
        return NULL;
    return client_call(connection, method, owned_arguments, error);
}

GVariant *manager_list(const char *method, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = manager_call(method, arguments, error);
    if (!reply)
        return NULL;
    return g_variant_get_child_value(reply, 0);
}

GVariant *manager_text(const char *typed) {
    return g_variant_new_take_string(g_utf8_make_valid(typed, -1));
}
