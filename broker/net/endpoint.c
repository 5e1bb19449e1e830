#include "broker/net/endpoint.h"

#include "base/disk.h"

int endpoint_read(const Call *call, guint64 address, int length, Endpoint *endpoint) {
    *endpoint = (Endpoint){.bytes = "", .length = length};
    if (endpoint->length > sizeof(struct sockaddr_storage))
        return -EINVAL;

    return call_read(call, address, endpoint->bytes, length);
}

int endpoint_split(const Endpoint *endpoint, Address *address, guint16 *port) {
    if (endpoint->any.sa_family == AF_INET6) {
        /* The scope came later, and the kernel still takes an address without it. */
        if (endpoint->length < offsetof(struct sockaddr_in6, sin6_scope_id))
            return -EINVAL;

        *address = endpoint->ipv6.sin6_addr;
        *port = ntohs(endpoint->ipv6.sin6_port);
        return 0;
    }

    if (endpoint->length < sizeof endpoint->ipv4)
        return -EINVAL;
    if (endpoint->any.sa_family != AF_INET)
        return -EAFNOSUPPORT;

    *address = address_from_ipv4(&endpoint->ipv4.sin_addr);
    *port = ntohs(endpoint->ipv4.sin_port);
    return 0;
}

bool endpoint_make(int domain, const Address *address, guint16 port, Endpoint *endpoint) {
    if (domain == AF_INET6) {
        struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = *address};
        *endpoint = (Endpoint){.ipv6 = ipv6, .length = sizeof ipv6};
        return true;
    }

    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {address->s6_addr32[3]}};
    *endpoint = (Endpoint){.ipv4 = ipv4, .length = sizeof ipv4};
    return IN6_IS_ADDR_V4MAPPED(address);
}

Endpoint endpoint_of_pin(int pin) {
    Endpoint endpoint = {.local.sun_family = AF_UNIX, .length = sizeof endpoint.local};
    g_strlcpy(endpoint.local.sun_path, path_of_fd(pin).text, sizeof endpoint.local.sun_path);
    return endpoint;
}

char *endpoint_abstract_name(const Endpoint *endpoint) {
    if (endpoint->length <= ENDPOINT_PATH_OFFSET || endpoint->local.sun_path[0])
        return NULL;

    size_t length = endpoint->length - ENDPOINT_PATH_OFFSET;
    char *name = g_malloc0(length + 1);
    for (size_t i = 0; i < length; i++) {
        name[i] = endpoint->bytes[ENDPOINT_PATH_OFFSET + i];
        if (name[i] == '\0')
            name[i] = '@';
    }
    return name;
}
