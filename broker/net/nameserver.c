#include "broker/net/nameserver.h"

#include "broker/kernel/locks.h"
#include "broker/net/dns.h"
#include "broker/net/unpaused.h"
#include "protocol/wording/words.h"

#include <netdb.h>
#include <resolv.h>
#include <string.h>

enum { MAX_CLIENTS = 4096, MAX_LOOKUPS = 32, MAX_QUESTIONS = 64, MAX_QUEUED = 512, LARGEST_REPLY = 4096 };

/* A socket of the run that was redirected. */
typedef struct {
    guint64 cookie;
    pid_t tid; /* that last used it */
    Endpoint intended;
} Client;

struct Nameserver {
    const Asker *asker;
    Names *names;
    bool asks_at_lookup;

    /* These are set before the server's thread starts, and only that thread changes them. */
    int fd;
    _Atomic guint16 port; /* 0 until it has started */
    GThreadPool *lookups;
    GThreadPool *questions; /* apart from the lookups, so that a prompt holds up no allowed name */
    bool has_said_full;

    /* tables_lock guards these. Other programs on the machine can reach the port too, and get no answer. */
    GHashTable *clients; /* by their port */
    GQueue client_ports; /* oldest first */
};

typedef struct {
    DnsQuery query;
    Endpoint from;
    pid_t tid;
    Address placeholders[2];
} Lookup;

static Address ipv4_loopback(void) {
    return address_from_ipv4((guint8[]){127, 0, 0, 1});
}

/* A reply that cannot be sent is lost like any datagram, and the resolver asks again. */
static void send_packet(const Nameserver *server, const Lookup *lookup, const guint8 *packet, size_t size) {
    sendto(server->fd, packet, size, MSG_DONTWAIT, &lookup->from.any, lookup->from.length);
}

static void reply_with_addresses(const Nameserver *server, const Lookup *lookup, const Address *addresses,
                                 size_t count) {
    guint8 packet[NS_PACKETSZ];
    send_packet(server, lookup, packet, dns_reply(&lookup->query, ns_r_noerror, addresses, count, packet));
}

static void reply_with_code(const Nameserver *server, const Lookup *lookup, ns_rcode code) {
    guint8 packet[NS_PACKETSZ];
    send_packet(server, lookup, packet, dns_reply(&lookup->query, code, NULL, 0, packet));
}

static ns_rcode code_of_failure(int host_error) {
    if (host_error == HOST_NOT_FOUND)
        return ns_r_nxdomain;
    if (host_error == NO_DATA)
        return ns_r_noerror;
    return ns_r_servfail;
}

/* The query that leaves is made anew, so that it carries nothing of the run's but the allowed name. */
static void look_up_records(const Nameserver *server, const Lookup *lookup) {
    const DnsQuery *query = &lookup->query;
    guint8 packet[LARGEST_REPLY];
    int size = res_query(query->name, ns_c_in, query->type, packet, sizeof packet);
    if (size < (int)query->size || size > (int)sizeof packet) {
        reply_with_code(server, lookup, code_of_failure(h_errno));
        return;
    }

    /* The reply gets the run's own ID and question, whose letter case a resolver may check. */
    memcpy(packet, query->packet, NS_INT16SZ);
    memcpy(packet + NS_HFIXEDSZ, query->packet + NS_HFIXEDSZ, query->size - NS_HFIXEDSZ);
    send_packet(server, lookup, packet, size);
}

static void look_up_addresses(const Nameserver *server, const Lookup *lookup) {
    g_autoptr(GArray) found = names_resolve(server->names, lookup->query.name);
    if (!found)
        reply_with_code(server, lookup, ns_r_servfail);
    else if (found->len == 0)
        reply_with_code(server, lookup, ns_r_nxdomain);
    else
        reply_with_addresses(server, lookup, &g_array_index(found, Address, 0), found->len);
}

static bool is_for_address(const DnsQuery *query) {
    return query->type == ns_t_a || query->type == ns_t_aaaa;
}

/* With the queue full the query is dropped, as by any busy server, and the resolver asks again. */
static void hand_to_pool(GThreadPool *pool, const Lookup *lookup) {
    if (g_thread_pool_unprocessed(pool) < MAX_QUEUED)
        g_thread_pool_push(pool, g_memdup2(lookup, sizeof *lookup), NULL);
}

/* This runs in a pool, since a real lookup can take seconds. */
static void look_up(gpointer data, gpointer server) {
    g_autofree Lookup *lookup = data;
    if (is_for_address(&lookup->query))
        look_up_addresses(server, lookup);
    else
        look_up_records(server, lookup);
}

static void reply_with_placeholders(const Nameserver *server, const Lookup *lookup) {
    reply_with_addresses(server, lookup, lookup->placeholders, G_N_ELEMENTS(lookup->placeholders));
}

/* This runs in a pool too. The daemon merges the requests of a resolver that repeats its query meanwhile. */
static void ask_and_look_up(gpointer data, gpointer server_data) {
    g_autofree Lookup *lookup = data;
    const Nameserver *server = server_data;
    Inquiry inquiry = {.capability = {ACTION_LOOK_UP, lookup->query.name}};
    if (unpaused_ask(server->asker, lookup->tid, &inquiry))
        hand_to_pool(server->lookups, lookup);
    else
        reply_with_placeholders(server, lookup);
}

/* Other types are left out since programs try them and do without, as browsers do with HTTPS records. */
static bool is_for_needed_record(const DnsQuery *query) {
    static const ns_type types[] = {ns_t_srv, ns_t_txt, ns_t_mx, ns_t_ns, ns_t_cname, ns_t_soa, ns_t_naptr};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (query->type == types[i])
            return true;
    }
    return false;
}

/* Whether placeholders would end the matter, with no connect to follow that could ask. */
static bool needs_real_answer(const Nameserver *server, const DnsQuery *query) {
    /* Many programs look up the machine's own name, and connect nowhere. */
    if (!strchr(net_service_host(query->name), '.'))
        return false;

    if (is_for_address(query))
        return server->asks_at_lookup;
    return is_for_needed_record(query);
}

static void say_full_once(Nameserver *server) {
    if (!server->has_said_full)
        words_say("this run has looked up %d host names, which is the limit; further names fail", MAX_NAMES);
    server->has_said_full = true;
}

/* A reverse lookup would carry an address out, and nothing exists under .invalid (RFC 6761). */
static bool is_never_found(const char *name) {
    static const char *const domains[] = {".in-addr.arpa", ".ip6.arpa", ".invalid"};
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++) {
        if (g_str_has_suffix(name, domains[i]))
            return true;
    }
    return name[0] == '\0';
}

static void answer(Nameserver *server, Lookup *lookup) {
    const char *name = lookup->query.name;
    if (is_never_found(name)) {
        reply_with_code(server, lookup, ns_r_nxdomain);
        return;
    }

    if (g_str_equal(name, NET_LOOPBACK) || g_str_has_suffix(name, "." NET_LOOPBACK)) {
        Address loopback[] = {ipv4_loopback(), IN6ADDR_LOOPBACK_INIT};
        reply_with_addresses(server, lookup, loopback, G_N_ELEMENTS(loopback));
        return;
    }

    if (!names_placeholders(server->names, name, lookup->placeholders)) {
        say_full_once(server);
        reply_with_code(server, lookup, ns_r_servfail);
        return;
    }

    Inquiry inquiry = {.capability = {ACTION_LOOK_UP, name}};
    if (unpaused_is_allowed(server->asker, lookup->tid, &inquiry))
        hand_to_pool(server->lookups, lookup);
    else if (needs_real_answer(server, &lookup->query))
        hand_to_pool(server->questions, lookup);
    else
        reply_with_placeholders(server, lookup);
}

/* The port, in network order, lies at the same place in both families. */
static gpointer port_key(const Endpoint *endpoint) {
    return GUINT_TO_POINTER(endpoint->ipv4.sin_port);
}

/* The thread that has sent from there, or 0 for a sender that is no client. */
static pid_t find_client_thread(Nameserver *server, const Endpoint *sender) {
    HOLD_LOCK(&tables_lock);
    const Client *client = g_hash_table_lookup(server->clients, port_key(sender));
    return client ? client->tid : 0;
}

/* This has a thread of its own, since judging a name may have to wait for the daemon. */
static gpointer serve(gpointer data) {
    Nameserver *server = data;
    for (;;) {
        guint8 packet[NS_PACKETSZ];
        Lookup lookup = {.from.length = sizeof(struct sockaddr_storage)};
        ssize_t size = recvfrom(server->fd, packet, sizeof packet, 0, &lookup.from.any, &lookup.from.length);
        if (size <= 0)
            continue;

        lookup.tid = find_client_thread(server, &lookup.from);
        if (lookup.tid != 0 && dns_parse(packet, size, &lookup.query))
            answer(server, &lookup);
    }
    return NULL;
}

Nameserver *nameserver_new(const Asker *asker, Names *names, bool asks_at_lookup) {
    Nameserver *server = g_new0(Nameserver, 1);
    server->asker = asker;
    server->names = names;
    server->asks_at_lookup = asks_at_lookup;
    server->fd = -1;
    server->clients = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return server;
}

static int start_once(Nameserver *server) {
    HOLD_LOCK(&tables_lock);
    if (server->port)
        return 0;

    Address address = ipv4_loopback();
    Endpoint endpoint;
    endpoint_make(AF_INET, &address, 0, &endpoint);
    AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, &endpoint.any, endpoint.length) < 0)
        return -errno;

    server->fd = fd;
    if (!server->lookups)
        server->lookups = g_thread_pool_new(look_up, server, MAX_LOOKUPS, FALSE, NULL);
    if (!server->questions)
        server->questions = g_thread_pool_new(ask_and_look_up, server, MAX_QUESTIONS, FALSE, NULL);
    g_autoptr(GThread) thread = g_thread_try_new(NULL, serve, server, NULL);
    if (!thread)
        return -ENOMEM;

    server->port = ntohs(socket_own_endpoint(fd_steal(&fd)).ipv4.sin_port);
    return 0;
}

/* The kernel would pick a socket's port only as its query leaves, and the port is how the server knows a client. */
static int bind_if_unbound(const Socket *socket) {
    Endpoint own = socket_own_endpoint(socket->fd);
    if (port_key(&own))
        return 0;

    Endpoint anywhere = {.any.sa_family = socket->domain};
    if (bind(socket->fd, &anywhere.any, sizeof anywhere.ipv6) == 0)
        return 0;

    /* EINVAL says that another thread has just bound it. */
    return errno == EINVAL ? 0 : -errno;
}

static void add_client(Nameserver *server, pid_t tid, const Socket *socket, const Endpoint *intended) {
    Endpoint own = socket_own_endpoint(socket->fd);
    Client client = {socket_cookie(socket->fd), tid, *intended};

    HOLD_LOCK(&tables_lock);
    bool is_new = g_hash_table_insert(server->clients, port_key(&own), g_memdup2(&client, sizeof client));
    if (is_new)
        g_queue_push_tail(&server->client_ports, port_key(&own));
    if (server->client_ports.length > MAX_CLIENTS)
        g_hash_table_remove(server->clients, g_queue_pop_head(&server->client_ports));
}

int nameserver_redirect(Nameserver *server, pid_t tid, const Socket *socket, Endpoint *destination) {
    int r = start_once(server);
    if (r < 0)
        return r;

    r = bind_if_unbound(socket);
    if (r < 0)
        return r;

    add_client(server, tid, socket, destination);
    Address address = ipv4_loopback();
    endpoint_make(socket->domain, &address, server->port, destination);
    return 0;
}

bool nameserver_serves(Nameserver *server, int fd, Endpoint *intended) {
    Endpoint own = socket_own_endpoint(fd);
    HOLD_LOCK(&tables_lock);
    const Client *client = g_hash_table_lookup(server->clients, port_key(&own));

    /* The port may have passed to another socket since. */
    if (!client || client->cookie != socket_cookie(fd))
        return false;

    *intended = client->intended;
    return true;
}

bool nameserver_is_at(const Nameserver *server, const Endpoint *source) {
    Address address;
    guint16 port;
    if (endpoint_split(source, &address, &port) < 0)
        return false;
    return address_is_loopback(&address) && port == server->port;
}
