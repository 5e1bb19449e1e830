/* connect. */
#include "broker/lend/lending.h"
#include "broker/net/divert.h"

static bool another_address_may_work(long r) {
    return r == -ECONNREFUSED || r == -ENETUNREACH || r == -EHOSTUNREACH || r == -EADDRNOTAVAIL || r == -ETIMEDOUT;
}

Result handle_connect(const Network *network, Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    long r = socket_take(call, (int)call->args[0], &socket);
    if (r < 0)
        return result_of(r);

    Endpoint asked;
    r = endpoint_read(call, call->args[1], (int)call->args[2], &asked);
    if (r < 0)
        return result_of(r);

    g_auto(Route) route = ROUTE_INIT;
    Result found = route_find(network, call, &socket, &asked, ROUTE_CONNECT, &route);
    if (found.type == RESULT_REFUSED)
        lending_improve_question(network->lending, call);
    if (!result_succeeded(found))
        return found;

    Result diverted;
    if (divert_to_lender(network, call, &socket, &asked, &route, &diverted))
        return diverted;

    for (size_t i = 0; i < route.count; i++) {
        r = socket_connect(call, socket.fd, &route.endpoints[i]);
        if (!another_address_may_work(r))
            break;
    }
    return result_of(r);
}
