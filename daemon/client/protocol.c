#include "daemon/client/protocol.h"

#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <sys/mman.h>

void field_text(GVariantBuilder *fields, const char *key, const char *value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_take_string(g_utf8_make_valid(value, -1)));
}

void field_bytes(GVariantBuilder *fields, const char *key, const char *value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_bytestring(value));
}

void field_number(GVariantBuilder *fields, const char *key, gint64 value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_int64(value));
}

const char *field_get(GVariant *fields, const char *key) {
    const char *value = NULL;
    if (!g_variant_lookup(fields, key, "&s", &value))
        g_variant_lookup(fields, key, "^&ay", &value);
    return value;
}

GSocketAddress *protocol_socket_address(int directory_fd) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/socket", directory_fd);
    return g_unix_socket_address_new(path);
}

atomic_uint *protocol_map_generation(const char *state_dir, GError **error) {
    g_autofree char *path = g_build_filename(state_dir, "generation", NULL);
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *counter = MAP_FAILED;
    if (fd >= 0 && (errno = posix_fallocate(fd, 0, sizeof(atomic_uint))) == 0)
        counter = mmap(NULL, sizeof(atomic_uint), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (counter != MAP_FAILED)
        return counter;
    (void)fail_errno(error, "cannot map %s", path);
    return NULL;
}
