#include "broker/net/hosts.h"

#include "broker/judge/access.h"
#include "broker/net/names.h"
#include "broker/net/nameserver.h"
#include "broker/net/owned.h"
#include "protocol/wording/words.h"

#include <arpa/nameser.h>

static bool is_proxy(const char *target) {
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                            "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *proxy = net_parse(g_getenv(variables[i]) ?: "", NULL);
        if (proxy && net_covers(proxy, target))
            return true;
    }
    return false;
}

static int may_reach(Call *call, const char *target, const char *unit) {
    int r = access_named(call, KIND_NET, target, unit);
    if (r == CALL_QUESTION && is_proxy(target))
        call->need.warning = WORDS_PROXY;
    return r;
}

static int may_reach_name(Call *call, const char *name, guint16 port) {
    g_autofree char *target = net_target(name, port);
    return may_reach(call, target, name);
}

/* A public name must not lead into the local network, nor any name but the user's own to loopback. */
static bool vouches(const Aliases *aliases, size_t i, const Address *address) {
    return aliases->is_static[i] || !address_is_local(address) ||
           (net_name_is_local(aliases->name[i]) && !address_is_loopback(address));
}

static int may_reach_address(Call *call, const Socket *socket, const Address *address, guint16 port) {
    g_autofree char *target = net_address_target(address, port);
    Decision decision = access_decide(call, KIND_NET, target);
    if (decision.rule)
        return may_reach(call, target, target);

    Aliases aliases = names_of_address(call->broker->names, address);
    const char *name = NULL;
    for (size_t i = aliases.count; i-- > 0;) {
        if (!vouches(&aliases, i, address))
            continue;
        g_autofree char *named = net_target(name = aliases.name[i], port);
        Decision by_name = access_decide(call, KIND_NET, named);
        if (by_name.verdict == VERDICT_ALLOW &&
            (by_name.rule->target[0] != '*' || by_name.rule->target[1] == '.' || !address_is_local(address)))
            return may_reach(call, named, name);
    }
    if (!address_is_loopback(address))
        return name ? may_reach_name(call, name, port) : may_reach(call, target, target);

    Owner owner = owned_port(call->broker->owned, socket->type, address, port);
    return owner == OWNER_RUN ? 0 : owner == OWNER_NOBODY ? -ECONNREFUSED : may_reach(call, target, target);
}

static bool is_ipv6_only(const Socket *socket) {
    int only = 0;
    getsockopt(socket->fd, IPPROTO_IPV6, IPV6_V6ONLY, &only, &(socklen_t){sizeof only});
    return only;
}

static int route_to_name(Call *call, const Socket *socket, const char *name, guint16 port, Route *route) {
    int r = may_reach_name(call, name, port);
    g_autoptr(GArray) addresses = r < 0 ? NULL : names_resolve(call->broker->names, name);
    if (!addresses || !addresses->len)
        return r ?: -EHOSTUNREACH;

    route->count = 0;
    const Address *refused = NULL;
    for (guint i = 0; i < addresses->len && route->count < MAX_ROUTE; i++) {
        const Address *address = &g_array_index(addresses, Address, i);
        if (!endpoint_make(socket->domain, address, port, &route->endpoints[route->count]) ||
            (socket->domain == AF_INET6 && IN6_IS_ADDR_V4MAPPED(address) && is_ipv6_only(socket)))
            continue;
        r = may_reach_address(call, socket, address, port);
        route->count += r == 0;
        if (r < 0 && (!refused || r == CALL_QUESTION))
            refused = address;
    }
    return route->count ? 0 : refused ? may_reach_address(call, socket, refused, port) ?: CALL_AGAIN : -ENETUNREACH;
}

int hosts_route(Call *call, const Socket *socket, RouteUse use, Route *route) {
    const Broker *broker = call->broker;
    Endpoint *asked = &route->endpoints[0];
    Address address;
    guint16 port;
    int r = endpoint_split(asked, &address, &port);
    bool is_udp = socket->type == SOCK_DGRAM;
    if (r != 0 || (asked->any.sa_family != socket->domain && !(is_udp && socket->domain == AF_INET6)))
        return r ?: socket->domain == AF_INET6 && asked->length < sizeof asked->ipv6 ? -EINVAL : -EAFNOSUPPORT;
    if (is_udp && port == NS_DEFAULTPORT)
        return nameserver_redirect(broker->nameserver, socket, asked);

    const char *name = names_of_placeholder(broker->names, &address);
    r = name ? route_to_name(call, socket, name, port, route) : may_reach_address(call, socket, &address, port);
    if (is_udp && r == 0 && address_is_loopback(&address))
        owned_add(broker->owned, socket, true); /* A server in the run may reply to it. */

    /* A resolver connects a UDP socket to each address of a name, only to sort them. */
    bool may_be_sorting =
        is_udp && use == ROUTE_CONNECT && CALL_IS_REFUSED(r) &&
        (name || !port || (!address_is_loopback(&address) && names_of_address(broker->names, &address).count));
    return may_be_sorting ? -EACCES : r;
}
