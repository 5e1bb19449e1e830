#include "secrets/ssh/wire.h"

#include <string.h>
#include <sys/socket.h>

SshBytes ssh_bytes_of_array(const GByteArray *array) {
    return (SshBytes){array->data, array->len};
}

SshBytes ssh_bytes_of(GBytes *bytes) {
    return (SshBytes){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

SshBytes ssh_bytes_of_text(const char *text) {
    return (SshBytes){(const guint8 *)text, strlen(text)};
}

bool ssh_bytes_equal(SshBytes a, SshBytes b) {
    if (a.size != b.size)
        return false;
    return a.size == 0 || memcmp(a.data, b.data, a.size) == 0;
}

bool ssh_bytes_is(SshBytes bytes, const char *text) {
    return ssh_bytes_equal(bytes, ssh_bytes_of_text(text));
}

char *ssh_bytes_to_text(SshBytes bytes) {
    if (bytes.size == 0)
        return g_strdup("");
    if (memchr(bytes.data, '\0', bytes.size))
        return NULL;
    return g_strndup((const char *)bytes.data, bytes.size);
}

SshBytes ssh_take(SshReader *reader, size_t size) {
    if (size > reader->rest.size)
        reader->has_failed = true;
    if (reader->has_failed || size == 0)
        return (SshBytes){0};

    SshBytes taken = {reader->rest.data, size};
    reader->rest.data += size;
    reader->rest.size -= size;
    return taken;
}

static guint64 take_number(SshReader *reader, size_t size) {
    SshBytes bytes = ssh_take(reader, size);
    guint64 number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << CHAR_BIT | bytes.data[i];
    return number;
}

guint8 ssh_take_byte(SshReader *reader) {
    return (guint8)take_number(reader, sizeof(guint8));
}

guint32 ssh_take_u32(SshReader *reader) {
    return (guint32)take_number(reader, sizeof(guint32));
}

guint64 ssh_take_u64(SshReader *reader) {
    return take_number(reader, sizeof(guint64));
}

SshBytes ssh_take_string(SshReader *reader) {
    return ssh_take(reader, ssh_take_u32(reader));
}

bool ssh_reader_is_done(const SshReader *reader) {
    return !reader->has_failed && reader->rest.size == 0;
}

void ssh_put_byte(GByteArray *message, guint8 value) {
    g_byte_array_append(message, &value, sizeof value);
}

void ssh_put_u32(GByteArray *message, guint32 value) {
    guint32 big_endian = GUINT32_TO_BE(value);
    g_byte_array_append(message, (const guint8 *)&big_endian, sizeof big_endian);
}

void ssh_put_string(GByteArray *message, SshBytes value) {
    ssh_put_u32(message, value.size);
    if (value.size > 0)
        g_byte_array_append(message, value.data, value.size);
}

bool ssh_send_frame(int socket, SshBytes message) {
    g_autoptr(GByteArray) frame = g_byte_array_new();
    ssh_put_string(frame, message);

    size_t done = 0;
    while (done < frame->len) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, frame->data + done, frame->len - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += sent;
    }
    return true;
}

static bool receive_all(int socket, guint8 *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t received = TEMP_FAILURE_RETRY(read(socket, buffer + done, size - done));
        if (received <= 0)
            return false;
        done += received;
    }
    return true;
}

GByteArray *ssh_receive_frame(int socket) {
    guint32 big_endian = 0;
    if (!receive_all(socket, (guint8 *)&big_endian, sizeof big_endian))
        return NULL;

    guint32 size = GUINT32_FROM_BE(big_endian);
    if (size == 0 || size > SSH_MAX_FRAME)
        return NULL;

    g_autoptr(GByteArray) message = g_byte_array_set_size(g_byte_array_new(), size);
    if (!receive_all(socket, message->data, size))
        return NULL;
    return g_steal_pointer(&message);
}

GByteArray *ssh_exchange(int socket, SshBytes request) {
    if (!ssh_send_frame(socket, request))
        return NULL;
    return ssh_receive_frame(socket);
}
