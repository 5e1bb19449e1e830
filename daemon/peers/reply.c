#include "daemon/peers/reply.h"

void reply_return(Reply reply, GVariant *tuple) {
    if (reply.invocation)
        g_dbus_method_invocation_return_value(reply.invocation, tuple);
    else if (reply.serial)
        peer_send(reply.peer, reply.serial, "", tuple);
    else if (tuple)
        g_variant_unref(g_variant_ref_sink(tuple));
}

void reply_fail(Reply reply, const GError *error) {
    if (reply.invocation) {
        g_autofree char *text = g_utf8_make_valid(error->message, -1);
        g_dbus_method_invocation_return_error_literal(reply.invocation, G_DBUS_ERROR, G_DBUS_ERROR_FAILED, text);
    } else if (reply.serial) {
        peer_send(reply.peer, reply.serial, WIRE_ERROR, g_variant_new("(^ay)", error->message));
    }
}
