#include "broker/net/endpoint.h"
#include "tests/fuzz/fuzz.h"

/* This stands in for the broker. The caller's memory is the input. */
int call_read(const Call *call G_GNUC_UNUSED, guint64 address, void *buffer, size_t size) {
    memcpy(buffer, (const void *)address, size);
    return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    Endpoint endpoint, made;
    g_assert_cmpint(endpoint_read(NULL, (guint64)data, -1 - (int)size, &endpoint), ==, -EINVAL);
    if (endpoint_read(NULL, (guint64)data, (int)size, &endpoint) < 0)
        return 0;
    g_assert_false(endpoint.bytes[endpoint.length]);

    Address address, again;
    guint16 port, port_again;
    if (endpoint_split(&endpoint, &address, &port) < 0)
        return 0;
    g_assert_true(endpoint_make(endpoint.any.sa_family, &address, port, &made));
    g_assert_cmpint(endpoint_split(&made, &again, &port_again), ==, 0);
    g_assert_true(IN6_ARE_ADDR_EQUAL(&address, &again) && port == port_again);

    /* What a prompt asks for can be granted as it is spelled, and * covers nothing local. */
    g_autofree char *target = net_address_target(&address, port);
    g_autofree char *stored = net_parse(target, NULL);
    g_assert_cmpstr(stored, ==, target);
    g_assert_true(net_covers("*", target) != address_is_local(&address));
    return 0;
}
