#include "broker/net/own_sockets.h"

#include "broker/kernel/locks.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

/* A socket that there is no room to note counts as somebody else's, and so asks. */
enum { MAX_NOTED = 65536 };

typedef struct {
    guint chosen_ports; /* how many binds to a port of the run's choosing have succeeded, or are under way */
    bool has_sent;
} OwnSocket;

/* tables_lock guards the table and what it holds. */
struct OwnSockets {
    GHashTable *sockets; /* from an inode to its OwnSocket */
};

OwnSockets *own_sockets_new(void) {
    OwnSockets *own = g_new0(OwnSockets, 1);
    own->sockets = g_hash_table_new(NULL, NULL);
    return own;
}

/* The caller holds the lock, here and in the next. */
static OwnSocket *find(OwnSockets *own, gsize inode) {
    return g_hash_table_lookup(own->sockets, GSIZE_TO_POINTER(inode));
}

static OwnSocket *find_or_add(OwnSockets *own, gsize inode) {
    OwnSocket *found = find(own, inode);
    if (found || inode == 0 || g_hash_table_size(own->sockets) >= MAX_NOTED)
        return found;

    found = g_new0(OwnSocket, 1);
    g_hash_table_insert(own->sockets, GSIZE_TO_POINTER(inode), found);
    return found;
}

void own_sockets_add(OwnSockets *own, const Socket *socket) {
    gsize inode = socket_inode(socket);
    HOLD_LOCK(&tables_lock);
    find_or_add(own, inode);
}

void own_sockets_begin_choosing_port(OwnSockets *own, const Socket *socket) {
    gsize inode = socket_inode(socket);
    HOLD_LOCK(&tables_lock);
    OwnSocket *found = find_or_add(own, inode);
    if (found)
        found->chosen_ports++;
}

void own_sockets_fail_choosing_port(OwnSockets *own, const Socket *socket) {
    gsize inode = socket_inode(socket);
    HOLD_LOCK(&tables_lock);
    OwnSocket *found = find(own, inode);
    if (found)
        found->chosen_ports--;
}

bool own_sockets_has_any_port(OwnSockets *own, const Socket *socket) {
    gsize inode = socket_inode(socket);
    HOLD_LOCK(&tables_lock);
    const OwnSocket *found = find(own, inode);
    return found && found->chosen_ports == 0;
}

void own_sockets_note_sending(OwnSockets *own, const Socket *socket) {
    gsize inode = socket_inode(socket);
    HOLD_LOCK(&tables_lock);
    OwnSocket *found = find(own, inode);
    if (found)
        found->has_sent = true;
}

bool own_sockets_has_sent(OwnSockets *own, gsize inode) {
    HOLD_LOCK(&tables_lock);
    const OwnSocket *found = find(own, inode);
    return found && found->has_sent;
}

static Owner owner_of_inode(OwnSockets *own, gsize inode) {
    HOLD_LOCK(&tables_lock);
    return find(own, inode) ? OWNER_RUN : OWNER_OTHER;
}

/* Several sockets can share an address. It is the run's only if none of them is somebody else's. */
static Owner joint_owner(Owner one, Owner other) {
    if (one == OWNER_OTHER || other == OWNER_OTHER)
        return OWNER_OTHER;
    return one == OWNER_RUN ? one : other;
}

/* Ports */

static bool could_receive(const struct inet_diag_msg *entry, const Address *address, guint16 port) {
    if (entry->id.idiag_sport != htons(port))
        return false;

    Address bound = address_from_ipv4(entry->id.idiag_src);
    if (entry->idiag_family == AF_INET6)
        memcpy(&bound, entry->id.idiag_src, sizeof bound);

    /* IPv6's wildcard may take IPv4 as well. */
    if (IN6_IS_ADDR_UNSPECIFIED(&bound))
        return true;
    if (IN6_IS_ADDR_V4MAPPED(&bound) != IN6_IS_ADDR_V4MAPPED(address))
        return false;
    return address_is_wildcard(&bound) || address_is_wildcard(address) || IN6_ARE_ADDR_EQUAL(&bound, address);
}

/* Returns the netlink socket on which the kernel lists the servers on that port, or -1. */
static int request_servers(int family, int type, guint16 port) {
    bool is_tcp = type == SOCK_STREAM;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 request;
    } dump = {0};
    dump.header.nlmsg_len = sizeof dump;
    dump.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
    dump.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
    dump.request.sdiag_family = family;
    dump.request.sdiag_protocol = is_tcp ? IPPROTO_TCP : IPPROTO_UDP;
    dump.request.idiag_states = is_tcp ? 1U << TCP_LISTEN : ~0U;
    dump.request.id.idiag_sport = htons(port);

    AUTO_FD int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || send(kernel, &dump, sizeof dump, 0) < 0)
        return -1;
    return fd_steal(&kernel);
}

static bool ends_list_well(const struct nlmsghdr *message) {
    return message->nlmsg_type == NLMSG_DONE && *(const int *)NLMSG_DATA(message) == 0;
}

static Owner owner_in_family(OwnSockets *own, int family, int type, const Address *address, guint16 port) {
    AUTO_FD int kernel = request_servers(family, type, port);
    if (kernel < 0)
        return OWNER_OTHER;

    Owner owner = OWNER_NOBODY;
    for (;;) {
        struct nlmsghdr buffer[512];
        ssize_t size = recv(kernel, buffer, sizeof buffer, 0);
        if (size <= 0)
            return OWNER_OTHER;

        for (struct nlmsghdr *message = buffer; NLMSG_OK(message, size); message = NLMSG_NEXT(message, size)) {
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return ends_list_well(message) ? owner : OWNER_OTHER;

            const struct inet_diag_msg *entry = NLMSG_DATA(message);
            if (could_receive(entry, address, port))
                owner = joint_owner(owner, owner_of_inode(own, entry->idiag_inode));
        }
    }
}

Owner own_sockets_owner_of_port(OwnSockets *own, int type, const Address *address, guint16 port) {
    Owner in_ipv4 = owner_in_family(own, AF_INET, type, address, port);
    Owner in_ipv6 = owner_in_family(own, AF_INET6, type, address, port);
    return joint_owner(in_ipv4, in_ipv6);
}

/* Abstract unix sockets */

/* One line of /proc/net/unix. */
typedef struct {
    bool is_listening;
    gsize type;
    gsize inode;
    const char *name;
} UnixEntry;

/* Reads a number, and steps over the one character that ends it. */
static gsize take_number(char **text, int base) {
    gsize number = strtoull(*text, text, base);
    if (**text)
        ++*text;
    return number;
}

static UnixEntry parse_unix_entry(char *line) {
    enum { SLOT, REFERENCES, PROTOCOL, FLAGS, TYPE, STATE, HEX_FIELDS, FLAG_LISTENING = 0x10000 };
    gsize fields[HEX_FIELDS];
    for (int i = 0; i < HEX_FIELDS; i++)
        fields[i] = take_number(&line, 16);

    gsize inode = take_number(&line, 10);
    return (UnixEntry){fields[FLAGS] & FLAG_LISTENING, fields[TYPE], inode, line};
}

/* A name with a newline can forge lines in the table, but cannot hide the line of another's socket. */
Owner own_sockets_owner_of_abstract(OwnSockets *own, int type, const char *name) {
    g_autofree char *table = NULL;
    if (strchr(name, '\n') || !g_file_get_contents("/proc/net/unix", &table, NULL, NULL))
        return OWNER_OTHER;

    Owner owner = OWNER_NOBODY;
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    for (char **line = lines; *line; line++) {
        UnixEntry entry = parse_unix_entry(*line);
        if (!g_str_equal(entry.name, name) || entry.type != (gsize)type)
            continue;

        if (entry.is_listening || type == SOCK_DGRAM)
            owner = joint_owner(owner, owner_of_inode(own, entry.inode));
    }
    return owner;
}
