#include "broker/net/divert.h"

#include "broker/call/hold.h"

#include <netinet/tcp.h>
#include <poll.h>

enum { BACKLOG = 16, ACCEPT_PATIENCE_MS = 1000 };

/* A second connect only asks how the first has gone. And a socket that is tied to a device cannot reach loopback. */
static bool can_be_diverted(const Socket *socket) {
    struct tcp_info info = {0};
    if (getsockopt(socket->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) < 0)
        return false;
    return info.tcpi_state == TCP_CLOSE && socket_device(socket) == 0;
}

static GStrv hosts_of(const Network *network, const Address *address) {
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    const char *name = names_of_placeholder(network->names, address);
    if (name) {
        g_strv_builder_add(hosts, name);
        return g_strv_builder_end(hosts);
    }

    Aliases aliases = names_of_address(network->names, address);
    for (size_t i = 0; i < aliases.count; i++)
        g_strv_builder_add(hosts, aliases.name[i]);

    g_autofree char *literal = net_address_target(address, 0);
    g_strv_builder_add(hosts, literal);
    return g_strv_builder_end(hosts);
}

/* The host's side */

static void add_route(Dial *dial, const Route *route) {
    for (size_t i = 0; i < route->count; i++)
        dial_add(dial, &route->endpoints[i].any, route->endpoints[i].length);
}

static long wait_for_dial(void *dial) {
    return dial_advance(dial, true);
}

/* A caller that does not wait is told of success early, and so cannot try another address itself. The dial does. */
static long reach_host(const Network *network, Call *call, const Socket *socket, const Crossing *crossing, Dial *dial) {
    if (socket_blocks(socket->fd))
        return hold_blocking(call, wait_for_dial, dial);

    int r = dial_advance(dial, false);
    if (r != -EINPROGRESS)
        return r;

    g_auto(Route) others = ROUTE_INIT;
    route_find_others(network, call, &crossing->address, crossing->port, &others);
    add_route(dial, &others);
    return 0;
}

/* The caller's side */

static int listen_for(const Socket *caller, Endpoint *endpoint) {
    Address ipv4 = address_from_ipv4(&(in_addr_t){htonl(INADDR_LOOPBACK)});
    bool is_ipv6_only = caller->domain == AF_INET6 && socket_is_ipv6_only(caller);
    endpoint_make(caller->domain, is_ipv6_only ? &in6addr_loopback : &ipv4, 0, endpoint);

    AUTO_FD int listener = socket(caller->domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -errno;
    if (caller->domain == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(listener, &endpoint->any, endpoint->length) < 0 || listen(listener, BACKLOG) < 0)
        return -errno;

    *endpoint = socket_own_endpoint(listener);
    return fd_steal(&listener);
}

static bool is_same_place(const Endpoint *one, const Endpoint *other) {
    Address addresses[2];
    guint16 ports[2];
    if (endpoint_split(one, &addresses[0], &ports[0]) < 0 || endpoint_split(other, &addresses[1], &ports[1]) < 0)
        return false;
    return IN6_ARE_ADDR_EQUAL(&addresses[0], &addresses[1]) && ports[0] == ports[1];
}

/* Any process of any user could connect to the port in the meantime. */
static int accept_from(int listener, const Socket *caller) {
    Endpoint expected = socket_own_endpoint(caller->fd);
    for (int i = 0; i < BACKLOG; i++) {
        if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, ACCEPT_PATIENCE_MS) <= 0)
            break;

        Endpoint peer = {.length = sizeof(struct sockaddr_storage)};
        AUTO_FD int accepted = accept4(listener, &peer.any, &peer.length, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (accepted >= 0 && is_same_place(&peer, &expected))
            return fd_steal(&accepted);
    }
    return -ECONNABORTED;
}

static long divert(const Network *network, Call *call, const Socket *socket, const Route *route,
                   const Crossing *crossing) {
    g_autoptr(Dial) dial = dial_new();
    add_route(dial, route);
    long r = reach_host(network, call, socket, crossing, dial);
    if (r < 0)
        return r;

    Endpoint port;
    AUTO_FD int listener = listen_for(socket, &port);
    if (listener < 0)
        return listener;

    r = socket_connect(call, socket->fd, &port);
    if (r < 0 && r != -EINPROGRESS)
        return r;

    int client = accept_from(listener, socket);
    if (client < 0)
        return client;

    dial_tune(client);
    lending_serve(network->lending, call, crossing, client, g_steal_pointer(&dial));
    return r;
}

bool divert_to_lender(const Network *network, Call *call, const Socket *socket, const Endpoint *asked,
                      const Route *route, Result *result) {
    Lending *lending = network->lending;
    Crossing crossing = {0};
    if (!lending || socket->type != SOCK_STREAM || !socket_is_internet(socket))
        return false;
    if (endpoint_split(asked, &crossing.address, &crossing.port) < 0 || !can_be_diverted(socket))
        return false;

    g_auto(GStrv) hosts = hosts_of(network, &crossing.address);
    crossing.hosts = hosts;
    if (!lending_wants(lending, call, &crossing))
        return false;

    /* A proxy also leads to every other host. Without the lender, only a stand-in can go through it. */
    if (!lending_is_open(lending)) {
        *result = result_of(-ECONNREFUSED);
        return !crossing.is_proxy;
    }

    *result = result_of(divert(network, call, socket, route, &crossing));
    return true;
}
