#include "daemon/peers/peer.h"

void peer_send(Peer *peer, guint32 serial, const char *name, GVariant *tuple) {
    g_autoptr(GBytes) frame = wire_encode(serial, name, tuple);
    queue_add(&peer->to_send, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
}
