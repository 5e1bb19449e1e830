#include "broker/net/route.h"

#include "broker/judge/access.h"
#include "broker/judge/protected_inodes.h"
#include "broker/net/hosts.h"
#include "broker/net/owned.h"

#include <fcntl.h>

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

char *route_abstract_name(const Endpoint *endpoint) {
    if (endpoint->length <= PATH_OFFSET || endpoint->local.sun_path[0])
        return NULL;
    size_t length = endpoint->length - PATH_OFFSET;
    char *name = g_malloc0(length + 1);
    for (size_t i = 0; i < length; i++)
        name[i] = endpoint->bytes[PATH_OFFSET + i] ?: '@';
    return name;
}

static int unless_owned(int question, Owner owner) {
    return owner == OWNER_RUN ? 0 : owner == OWNER_NOBODY ? -ECONNREFUSED : question;
}

static int route_to_file(Call *call, const char *path, Route *route) {
    const Broker *broker = call->broker;
    g_auto(Target) file = TARGET_INIT;
    int r = resolve_object(call, AT_FDCWD, path, RESOLVE_LAST_LINK, &file);
    r = r ?: negative_errno(faccessat(file.fd, "", W_OK, AT_EMPTY_PATH | AT_EACCESS));
    if (r != 0 || !S_ISSOCK(file.st.st_mode) || file.anonymous)
        return r ?: -ECONNREFUSED;
    if (pins_bar(broker->pins, KIND_SOCKET, &file, false) || pins_bar_ancestor(broker->pins, KIND_SOCKET, file.path))
        return access_deny(call, KIND_SOCKET, file.path, "protected");

    r = access_named(call, KIND_SOCKET, file.path, file.path);
    if (r == CALL_QUESTION)
        r = unless_owned(r, owned_file(broker->owned, file.fd));
    route->pin = fd_steal(&file.fd);
    route->endpoints[0] = endpoint_of_pin(route->pin);
    return r;
}

static int route_locally(Call *call, const Socket *socket, const Endpoint *asked, Route *route) {
    if (asked->any.sa_family != AF_UNIX || asked->length <= PATH_OFFSET || asked->length > sizeof asked->local)
        return -EINVAL;
    g_autofree char *name = route_abstract_name(asked);
    if (!name)
        return route_to_file(call, asked->bytes + PATH_OFFSET, route);
    int r = access_named(call, KIND_SOCKET, name, name);
    return r == CALL_QUESTION ? unless_owned(r, owned_abstract(call->broker->owned, socket->type, name)) : r;
}

int route_find(Call *call, const Socket *socket, const Endpoint *asked, RouteUse use, Route *route) {
    route->endpoints[0] = *asked;
    route->count = 1;
    if (socket->domain == AF_NETLINK || (use == ROUTE_CONNECT && asked->any.sa_family == AF_UNSPEC))
        return 0; /* The first reaches only the kernel, and the second disconnects. */
    if (use == ROUTE_SEND && (socket->type == SOCK_STREAM || socket->type == SOCK_SEQPACKET))
        return 0; /* The kernel ignores or refuses the address. */
    if (socket->domain == AF_UNIX)
        return route_locally(call, socket, asked, route);
    if (!socket_is_internet(socket))
        return -EACCES; /* A socket of a kind that the run could not have made was handed to it. */

    if (asked->any.sa_family == AF_UNSPEC && socket->domain == AF_INET6)
        return 0; /* IPv6 takes this for no address, and IPv4 for one of its own. */
    if (asked->any.sa_family == AF_UNSPEC)
        route->endpoints[0].any.sa_family = AF_INET;
    return hosts_route(call, socket, use, route);
}
