#include "broker/net/nameserver.h"

#include "broker/client/daemon_link.h"
#include "broker/net/dns.h"
#include "broker/net/names.h"
#include "protocol/wording/words.h"

#include <glib-unix.h>
#include <netdb.h>
#include <resolv.h>
#include <string.h>

enum { MAX_CLIENTS = 4096, MAX_LOOKUPS = 32, MAX_QUEUED = 512, LARGEST_REPLY = 4096 };

typedef struct {
    guint64 cookie;
    Endpoint intended;
} Client;

struct Nameserver {
    const Broker *broker;
    GMutex lock;
    int fd;
    _Atomic guint16 port;
    GHashTable *clients; /* by their port: other programs on the machine can reach this one, and get no answer */
    GQueue ports;        /* of the clients, oldest first */
    GThreadPool *lookups;
    bool said_full;
};

typedef struct {
    DnsQuery query;
    Endpoint from;
} Lookup;

static Address loopback(void) {
    return address_from_ipv4((guint8[]){127, 0, 0, 1});
}

static void reply(const Nameserver *server, const Lookup *lookup, ns_rcode code, const Address *addresses,
                  size_t count) {
    guint8 packet[NS_PACKETSZ];
    size_t size = dns_reply(&lookup->query, code, addresses, count, packet);
    sendto(server->fd, packet, size, 0, &lookup->from.any, lookup->from.length);
}

/* The query that leaves is made anew, so that it carries nothing of the run's but the allowed name. */
static void forward(const Nameserver *server, const Lookup *lookup) {
    guint8 packet[LARGEST_REPLY];
    const DnsQuery *query = &lookup->query;
    int size = res_query(query->name, ns_c_in, query->type, packet, sizeof packet);
    if (size < (int)query->size || size > (int)sizeof packet) {
        reply(server, lookup,
              h_errno == HOST_NOT_FOUND ? ns_r_nxdomain
              : h_errno == NO_DATA      ? ns_r_noerror
                                        : ns_r_servfail,
              NULL, 0);
        return;
    }
    memcpy(packet, query->packet, NS_INT16SZ);
    memcpy(packet + NS_HFIXEDSZ, query->packet + NS_HFIXEDSZ, query->size - NS_HFIXEDSZ);
    sendto(server->fd, packet, size, 0, &lookup->from.any, lookup->from.length);
}

static void look_up(gpointer data, gpointer user_data) {
    g_autofree Lookup *lookup = data;
    const Nameserver *server = user_data;
    if (lookup->query.type != ns_t_a && lookup->query.type != ns_t_aaaa) {
        forward(server, lookup);
        return;
    }
    g_autoptr(GArray) found = names_resolve(server->broker->names, lookup->query.name);
    if (found && found->len)
        reply(server, lookup, ns_r_noerror, &g_array_index(found, Address, 0), found->len);
    else
        reply(server, lookup, found ? ns_r_nxdomain : ns_r_servfail, NULL, 0);
}

static bool is_allowed(const Nameserver *server, const char *name) {
    g_autoptr(Policy) policy = daemon_link_policy(server->broker->link, &(guint){0});
    Query query = {.kind = KIND_NET, .target = name, .now = g_get_real_time(), .any_port = true};
    return policy_decide(policy, &query).verdict == VERDICT_ALLOW;
}

static void answer(Nameserver *server, const Lookup *lookup) {
    const char *name = lookup->query.name;
    Address addresses[2] = {loopback(), IN6ADDR_LOOPBACK_INIT};
    bool is_loopback = g_str_equal(name, NET_LOOPBACK) || g_str_has_suffix(name, "." NET_LOOPBACK);
    if (!name[0] || g_str_has_suffix(name, ".in-addr.arpa") || g_str_has_suffix(name, ".ip6.arpa")) {
        reply(server, lookup, ns_r_nxdomain, NULL, 0);
    } else if (!is_loopback && !names_placeholders(server->broker->names, name, addresses)) {
        if (!server->said_full)
            words_say("this run has looked up %d host names, which is the limit; further names fail", MAX_NAMES);
        server->said_full = true;
        reply(server, lookup, ns_r_servfail, NULL, 0);
    } else if (is_loopback || !is_allowed(server, name)) {
        reply(server, lookup, ns_r_noerror, addresses, G_N_ELEMENTS(addresses));
    } else if (g_thread_pool_unprocessed(server->lookups) < MAX_QUEUED) {
        g_thread_pool_push(server->lookups, g_memdup2(lookup, sizeof *lookup), NULL);
    }
}

static gboolean on_query(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Nameserver *server = data;
    guint8 packet[NS_PACKETSZ];
    Lookup lookup = {.from.length = sizeof(struct sockaddr_storage)};
    ssize_t size = recvfrom(fd, packet, sizeof packet, 0, &lookup.from.any, &lookup.from.length);

    g_mutex_lock(&server->lock);
    bool is_client = g_hash_table_contains(server->clients, GUINT_TO_POINTER(lookup.from.ipv4.sin_port));
    g_mutex_unlock(&server->lock);
    if (size > 0 && is_client && dns_parse(packet, size, &lookup.query))
        answer(server, &lookup);
    return G_SOURCE_CONTINUE;
}

Nameserver *nameserver_new(const Broker *broker) {
    return g_memdup2(&(Nameserver){.broker = broker, .clients = g_hash_table_new_full(NULL, NULL, NULL, g_free)},
                     sizeof(Nameserver));
}

static int start(Nameserver *server) {
    g_auto(Socket) own = {.fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    Address address = loopback();
    Endpoint endpoint;
    endpoint_make(AF_INET, &address, 0, &endpoint);
    if (own.fd < 0 || bind(own.fd, &endpoint.any, endpoint.length) < 0)
        return -errno;
    server->port = ntohs(socket_own_endpoint(&own).ipv4.sin_port);
    server->fd = fd_steal(&own.fd);
    server->lookups = g_thread_pool_new(look_up, server, MAX_LOOKUPS, FALSE, NULL);
    g_unix_fd_add(server->fd, G_IO_IN, on_query, server);
    return 0;
}

/* The port, in network order, lies at the same place in both families. */
static gpointer port_key(const Socket *socket) {
    return GUINT_TO_POINTER(socket_own_endpoint(socket).ipv4.sin_port);
}

int nameserver_redirect(Nameserver *server, const Socket *socket, Endpoint *destination) {
    SCOPED_LOCK(&server->lock);
    int r = server->port ? 0 : start(server);
    if (r < 0)
        return r;
    /* The kernel would pick the socket's port only as the query leaves. */
    Endpoint anywhere = {.any.sa_family = socket->domain};
    if (!port_key(socket) && bind(socket->fd, &anywhere.any, sizeof anywhere.ipv6) < 0)
        return -errno;

    gpointer key = port_key(socket);
    if (g_hash_table_insert(server->clients, key,
                            g_memdup2(&(Client){socket_cookie(socket->fd), *destination}, sizeof(Client))))
        g_queue_push_tail(&server->ports, key);
    if (server->ports.length > MAX_CLIENTS)
        g_hash_table_remove(server->clients, g_queue_pop_head(&server->ports));
    Address address = loopback();
    endpoint_make(socket->domain, &address, server->port, destination);
    return 0;
}

bool nameserver_serves(Nameserver *server, int fd, Endpoint *intended) {
    gpointer key = port_key(&(Socket){.fd = fd});
    SCOPED_LOCK(&server->lock);
    const Client *client = g_hash_table_lookup(server->clients, key);
    if (!client || client->cookie != socket_cookie(fd))
        return false;
    *intended = client->intended;
    return true;
}

bool nameserver_is_at(const Nameserver *server, const Endpoint *source) {
    Address address;
    guint16 port;
    return endpoint_split(source, &address, &port) == 0 && address_is_loopback(&address) && port == server->port;
}
