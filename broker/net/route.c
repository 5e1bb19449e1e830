#include "broker/net/route.h"

#include "broker/call/resolve.h"
#include "broker/net/udp_ports.h"
#include "shim/mark.h"

#include <arpa/nameser.h>

/* One connect or datagram on its way to a Route. */
typedef struct {
    const Network *network;
    Call *call;
    const Socket *socket;
    const char *abstract_name;
    Aliases aliases;
    bool may_only_sort;
} Routing;

static Result allowed_or_refused(bool is_allowed) {
    return is_allowed ? result_of(0) : result_refused();
}

/* Unix sockets */

static Owner find_server_of_file(int pin, void *data) {
    const Routing *routing = data;
    return own_files_owner(routing->network->own_files, pin);
}

static Result route_to_file(Routing *routing, const char *path, Route *route) {
    int r = resolve_object(routing->call, AT_FDCWD, path, LOOKUP_FOLLOW, &route->file);
    if (r < 0)
        return result_of(r);

    r = target_check_permissions(&route->file, W_OK);
    if (r < 0)
        return result_of(r);
    if (!S_ISSOCK(route->file.st.st_mode) || route->file.has_no_path)
        return result_of(-ECONNREFUSED);

    Judged file;
    if (!access_socket_file(routing->network->access, routing->call, &route->file, find_server_of_file, routing, &file))
        return result_refused();

    route->endpoints[0] = endpoint_of_pin(file.fd);
    return result_of(0);
}

static void find_server_of_name(Fact fact G_GNUC_UNUSED, Facts *facts, void *data) {
    const Routing *routing = data;
    OwnSockets *own = routing->network->own_sockets;
    facts->owner = own_sockets_owner_of_abstract(own, routing->socket->type, routing->abstract_name);
}

static Result route_to_unix_socket(Routing *routing, const Endpoint *asked, Route *route) {
    if (asked->any.sa_family != AF_UNIX)
        return result_of(-EINVAL);
    if (asked->length <= ENDPOINT_PATH_OFFSET || asked->length > sizeof asked->local)
        return result_of(-EINVAL);

    g_autofree char *name = endpoint_abstract_name(asked);
    if (!name)
        return route_to_file(routing, asked->bytes + ENDPOINT_PATH_OFFSET, route);

    routing->abstract_name = name;
    Inquiry inquiry = {.capability = {ACTION_CONNECT_SOCKET, name}, .find = find_server_of_name, .data = routing};
    return allowed_or_refused(access_inquire(routing->network->access, routing->call, &inquiry));
}

/* Hosts */

static void find_address_fact(Fact fact, Facts *facts, void *data) {
    Routing *routing = data;
    const Network *network = routing->network;
    if (fact == FACT_ALIASES) {
        routing->aliases = names_of_address(network->names, facts->address);
        facts->aliases = &routing->aliases;
        return;
    }

    facts->owner = own_sockets_owner_of_port(network->own_sockets, routing->socket->type, facts->address, facts->port);
}

static bool may_reach_address(Routing *routing, const Address *address, guint16 port) {
    Facts facts = {
        .address = address,
        .port = port,
        .may_only_sort = routing->may_only_sort,
        .is_datagram = routing->socket->type == SOCK_DGRAM,
    };
    g_autofree char *target = net_address_target(address, port);
    Inquiry inquiry = {
        .capability = {ACTION_CONNECT, target},
        .facts = facts,
        .find = find_address_fact,
        .data = routing,
    };
    return access_inquire(routing->network->access, routing->call, &inquiry);
}

static bool may_reach_name(const Routing *routing, const char *name, guint16 port) {
    g_autofree char *target = net_target(name, port);
    Inquiry inquiry = {
        .capability = {ACTION_CONNECT, target},
        .facts = {.port = port, .may_only_sort = routing->may_only_sort},
    };
    return access_inquire(routing->network->access, routing->call, &inquiry);
}

static bool make_reachable_endpoint(const Socket *socket, const Address *address, guint16 port, Endpoint *endpoint) {
    if (socket->domain == AF_INET6 && IN6_IS_ADDR_V4MAPPED(address) && socket_is_ipv6_only(socket))
        return false;
    return endpoint_make(socket->domain, address, port, endpoint);
}

/* Any one address of a name is enough, so of their refusals one that the user could lift counts for most. */
static void keep_milder_refusal(Refusal *kept, Refusal *latest) {
    if (kept->target && latest->outcome.verdict != VERDICT_ASK) {
        refusal_clear(latest);
        return;
    }

    refusal_clear(kept);
    *kept = *latest;
    *latest = (Refusal){0};
}

/* The name's addresses are judged too, since an allowed name may point at a denied or a local one. */
static Result route_to_name(Routing *routing, const char *name, guint16 port, Route *route) {
    if (!may_reach_name(routing, name, port))
        return result_refused();

    g_autoptr(GArray) addresses = names_resolve(routing->network->names, name);
    if (!addresses || addresses->len == 0)
        return result_of(-EHOSTUNREACH);

    Refusal *refusal = &routing->call->pass.refusal;
    Refusal mildest = {0};
    route->count = 0;
    for (guint i = 0; i < addresses->len && route->count < MAX_ROUTE; i++) {
        const Address *address = &g_array_index(addresses, Address, i);
        if (!make_reachable_endpoint(routing->socket, address, port, &route->endpoints[route->count]))
            continue;

        if (may_reach_address(routing, address, port))
            route->count++;
        else
            keep_milder_refusal(&mildest, refusal);
    }

    *refusal = mildest;
    if (route->count > 0)
        return result_of(0);
    return refusal->target ? result_refused() : result_of(-ENETUNREACH);
}

/* The kernel's errno for an address of the wrong family. Only a UDP socket for IPv6 takes an IPv4 address too. */
static int check_family(const Socket *socket, const Endpoint *asked) {
    if (asked->any.sa_family == socket->domain)
        return 0;
    if (socket->domain != AF_INET6)
        return -EAFNOSUPPORT;
    if (socket->type == SOCK_DGRAM)
        return 0;
    return asked->length < sizeof asked->ipv6 ? -EINVAL : -EAFNOSUPPORT;
}

/* Where the resolvers of c-ares, Go, Chromium and musl connect to when they sort. */
static bool is_sorting_port(guint16 port) {
    return port == 0 || port == 9 || port == 80 || port == G_MAXUINT16;
}

/*
 * glibc sorts with the port that its caller is going to use, on a socket that blocks, and past the shim. The shim's
 * mark needs no trust here: all that it can gain is a prompt in place of a denial.
 */
static bool could_be_glibc_sorting(const Routing *routing) {
    return routing->call->args[5] != ASKFIRST_MAY_PAUSE && socket_blocks(routing->socket->fd);
}

/* A resolver connects a UDP socket to each address that it has got for a name, and sends nothing. */
static bool looks_like_sorting(const Routing *routing, const Address *address, guint16 port, bool is_placeholder) {
    if (port == 0)
        return true;
    if (!is_sorting_port(port) && !could_be_glibc_sorting(routing))
        return false;
    if (is_placeholder)
        return true;
    return !address_is_loopback(address) && names_of_address(routing->network->names, address).count > 0;
}

/* Whether the routing table alone says where the socket's datagrams go. */
static bool has_plain_routing(const Socket *socket) {
    Endpoint own = socket_own_endpoint(socket->fd);
    Address source;
    if (endpoint_split(&own, &source, &(guint16){0}) < 0 || !address_is_wildcard(&source))
        return false;

    struct in_addr multicast_source = {0};
    getsockopt(socket->fd, IPPROTO_IP, IP_MULTICAST_IF, &multicast_source, &(socklen_t){sizeof multicast_source});
    return multicast_source.s_addr == INADDR_ANY && socket_device(socket) == 0;
}

/* A sender of datagrams expects to lose them while there is no route, and may take EACCES for a fault. */
static Result refuse_datagram_unless_doomed(const Routing *routing, const Endpoint *asked) {
    if (routing->call->pass.refusal.outcome.verdict != VERDICT_ASK || !has_plain_routing(routing->socket))
        return result_refused();

    /* Connecting a UDP socket looks the route up, and sends nothing. */
    AUTO_FD int probe = socket(routing->socket->domain, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (connect(probe, &asked->any, asked->length) < 0 && errno == ENETUNREACH)
        return result_of(-ENETUNREACH);
    return result_refused();
}

/* The route comes with the caller's own endpoint, which is replaced if that is a placeholder or a name server. */
static Result route_to_host(Routing *routing, RouteUse use, Route *route) {
    const Network *network = routing->network;
    const Socket *socket = routing->socket;
    Endpoint *asked = &route->endpoints[0];
    Address address;
    guint16 port;
    int r = endpoint_split(asked, &address, &port);
    if (r == 0)
        r = check_family(socket, asked);
    if (r < 0)
        return result_of(r);

    bool is_udp = socket->type == SOCK_DGRAM;
    if (is_udp && port == NS_DEFAULTPORT)
        return result_of(nameserver_redirect(network->nameserver, routing->call->tid, socket, asked));

    const char *name = names_of_placeholder(network->names, &address);
    routing->may_only_sort = is_udp && use == ROUTE_CONNECT && looks_like_sorting(routing, &address, port, name);
    if (name)
        return route_to_name(routing, name, port, route);
    if (!may_reach_address(routing, &address, port))
        return use == ROUTE_SEND ? refuse_datagram_unless_doomed(routing, asked) : result_refused();

    /* The socket gets a port of its own, to which a server in the run may reply. */
    if (is_udp && address_is_loopback(&address))
        own_sockets_add(network->own_sockets, socket);
    return result_of(0);
}

static Result admit_replies(const Routing *routing, const Route *route) {
    for (size_t i = 0; i < route->count; i++) {
        int r = udp_ports_note_sending(routing->network, routing->socket, &route->endpoints[i]);
        if (r < 0)
            return result_of(r);
    }
    return result_of(0);
}

/* Whether the address leads nowhere that there could be a rule about. */
static bool names_no_destination(const Socket *socket, const Endpoint *asked, RouteUse use) {
    /* Only the kernel listens there. */
    if (socket->domain == AF_NETLINK)
        return true;

    /* The kernel ignores or refuses an address on a connected socket. */
    if (use == ROUTE_SEND && (socket->type == SOCK_STREAM || socket->type == SOCK_SEQPACKET))
        return true;

    /* A connect to this disconnects, and IPv6 sends to it as to no address. */
    return asked->any.sa_family == AF_UNSPEC && (use == ROUTE_CONNECT || socket->domain == AF_INET6);
}

Result route_find(const Network *network, Call *call, const Socket *socket, const Endpoint *asked, RouteUse use,
                  Route *route) {
    route->endpoints[0] = *asked;
    route->count = 1;
    if (names_no_destination(socket, asked, use))
        return result_of(0);

    Routing routing = {.network = network, .call = call, .socket = socket};
    if (socket->domain == AF_UNIX)
        return route_to_unix_socket(&routing, asked, route);

    /* The run cannot make a socket of another domain, so this one was handed to it. Its addresses cannot be judged. */
    if (!socket_is_internet(socket))
        return result_of(-EACCES);

    /* IPv4 sends to an address with no family as to one of its own. */
    if (asked->any.sa_family == AF_UNSPEC)
        route->endpoints[0].any.sa_family = AF_INET;

    Result found = route_to_host(&routing, use, route);
    if (!result_succeeded(found) || socket->type != SOCK_DGRAM)
        return found;
    return admit_replies(&routing, route);
}

/* The name that the run has looked up and got this address or placeholder for, or NULL. */
static const char *looked_up_name(Names *names, const Address *address) {
    const char *name = names_of_placeholder(names, address);
    if (name)
        return name;

    Aliases aliases = names_of_address(names, address);
    return aliases.count > 0 && !aliases.is_static[0] ? aliases.name[0] : NULL;
}

void route_find_others(const Network *network, Call *call, const Address *address, guint16 port, Route *route) {
    const char *name = looked_up_name(network->names, address);
    if (!name)
        return;

    Socket ipv4 = {.fd = -1, .domain = AF_INET, .type = SOCK_STREAM};
    Routing routing = {.network = network, .call = call, .socket = &ipv4};
    if (!result_succeeded(route_to_name(&routing, name, port, route)))
        route->count = 0;

    refusal_clear(&call->pass.refusal);
    call->pass.refusal = (Refusal){0};
}
