/* The frames between a broker and the daemon, and the packets between a broker and its lender. */
#include "protocol/wire.h"
#include "secrets/lender/channel.h"
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>

/* A frame is taken only when it is whole, and one that was taken can be sent on. */
static void check_frames(const guint8 *data, size_t size) {
    g_autoptr(GByteArray) buffer = g_byte_array_append(g_byte_array_new(), data, size);
    g_auto(Frame) frame = {0};
    while (wire_take(buffer, false, &frame)) {
        g_autoptr(GVariant) tuple = g_variant_get_normal_form(frame.tuple);
        g_autoptr(GByteArray) sent = g_bytes_unref_to_array(wire_encode(frame.serial, frame.name, tuple));
        g_auto(Frame) again = {0};

        sent->len--;
        g_assert_false(wire_take(sent, false, &again));
        sent->len++;
        g_assert_true(wire_take(sent, false, &again));

        g_assert_cmpuint(again.serial, ==, frame.serial);
        g_assert_cmpstr(again.name, ==, frame.name);
        g_assert_cmpuint(sent->len, ==, 0);
    }
}

static void check_packet(const guint8 *data, size_t size) {
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
    AUTO_FD int lender = ends[0];
    AUTO_FD int broker = ends[1];
    g_assert_cmpint(write(lender, data, size), ==, size);

    g_auto(Packet) packet = PACKET_INIT;
    g_assert_true(channel_receive(broker, &packet));
    g_assert_cmpint(packet.fd, ==, -1);
    if (!packet_is(&packet, "Lend", "(ayssbsb)"))
        return;

    const char *stand_in;
    const char *method;
    g_variant_get(packet.tuple, "(^&ay&s&sb&sb)", &stand_in, &method, NULL, NULL, NULL, NULL);
    g_assert_cmpuint(strlen(stand_in), <, size);
    g_assert_true(g_utf8_validate(method, -1, NULL));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    check_frames(data, size);
    if (size > 0)
        check_packet(data, size);
    return 0;
}
