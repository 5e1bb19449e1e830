#include "secrets/lender/channel.h"

#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Control;

void packet_clear(Packet *packet) {
    g_clear_pointer(&packet->name, g_free);
    g_clear_pointer(&packet->tuple, g_variant_unref);
    fd_clear(&packet->fd);
}

bool packet_is(const Packet *packet, const char *name, const char *type) {
    return g_str_equal(packet->name, name) && g_variant_is_of_type(packet->tuple, G_VARIANT_TYPE(type));
}

static struct msghdr message_of(struct iovec *data, Control *control) {
    return (struct msghdr){.msg_iov = data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof *control};
}

bool channel_send(int channel, const char *name, GVariant *tuple, int fd) {
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new("(sv)", name, tuple ? tuple : g_variant_new("()")));
    struct iovec data = {(void *)g_variant_get_data(body), g_variant_get_size(body)};

    /* The lender may not use sendmsg, which could name an address. */
    if (fd < 0)
        return TEMP_FAILURE_RETRY(write(channel, data.iov_base, data.iov_len)) >= 0;

    Control control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);

    struct msghdr message = message_of(&data, &control);
    return TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) >= 0;
}

bool channel_receive(int channel, Packet *packet) {
    packet_clear(packet);
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(channel, &(struct msghdr){0}, MSG_PEEK | MSG_TRUNC));
    if (size <= 0)
        return false;

    g_autofree char *bytes = g_malloc(size);
    struct iovec data = {bytes, size};
    Control control = {.bytes = {0}};
    struct msghdr message = message_of(&data, &control);
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) != size)
        return false;
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&packet->fd, CMSG_DATA(&control.header), sizeof packet->fd);

    g_autoptr(GBytes) owned = g_bytes_new_take(g_steal_pointer(&bytes), size);
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(sv)"), owned, FALSE));
    g_variant_get(body, "(sv)", &packet->name, &packet->tuple);
    return true;
}
