#include "protocol/wire.h"

#include <string.h>

void frame_clear(Frame *frame) {
    g_clear_pointer(&frame->name, g_free);
    g_clear_pointer(&frame->tuple, g_variant_unref);
}

GBytes *wire_encode(guint32 serial, const char *name, GVariant *tuple) {
    if (!tuple)
        tuple = g_variant_new("()");
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new("(usv)", serial, name, tuple));
    guint32 size = g_variant_get_size(body);

    char *bytes = g_malloc(sizeof size + size);
    memcpy(bytes, &size, sizeof size);
    memcpy(bytes + sizeof size, g_variant_get_data(body), size);
    return g_bytes_new_take(bytes, sizeof size + size);
}

bool wire_receive(int fd, GByteArray *buffer) {
    guint8 chunk[32768];
    ssize_t size = read(fd, chunk, sizeof chunk);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR;
    if (size == 0)
        return false;

    g_byte_array_append(buffer, chunk, size);
    return true;
}

bool wire_take(GByteArray *buffer, bool is_trusted, Frame *frame) {
    guint32 size;
    if (buffer->len < sizeof size)
        return false;

    memcpy(&size, buffer->data, sizeof size);
    if (buffer->len - sizeof size < size)
        return false;

    g_autoptr(GBytes) bytes = g_bytes_new(buffer->data + sizeof size, size);
    g_byte_array_remove_range(buffer, 0, sizeof size + size);

    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(usv)"), bytes, is_trusted));
    frame_clear(frame);
    g_variant_get(body, "(usv)", &frame->serial, &frame->name, &frame->tuple);
    return true;
}
