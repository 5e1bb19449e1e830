#include "broker/net/own_sockets.h"

#include "broker/judge/scratch_names.h"
#include "broker/kernel/locks.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A socket that there is no room to note counts as somebody else's, and so asks. */
enum { MAX_NOTED = 65536 };

/* tables_lock guards both tables. */
struct OwnSockets {
    GHashTable *sockets; /* from an inode to whether the kernel picked its port */
    GHashTable *files;   /* identities */
};

OwnSockets *own_sockets_new(void) {
    OwnSockets *own = g_new0(OwnSockets, 1);
    own->sockets = g_hash_table_new(NULL, NULL);
    own->files = g_hash_table_new(g_str_hash, g_str_equal);
    return own;
}

static gpointer key_of(const Socket *socket) {
    struct stat st;
    if (fstat(socket->fd, &st) < 0)
        return NULL;
    return GSIZE_TO_POINTER(st.st_ino);
}

void own_sockets_add(OwnSockets *own, const Socket *socket, bool any_port) {
    gpointer key = key_of(socket);
    HOLD_LOCK(&tables_lock);
    if (!key || g_hash_table_size(own->sockets) >= MAX_NOTED)
        return;

    /* A socket that was once bound to a port of the run's choosing must not pass for one that was not. */
    if (any_port && g_hash_table_contains(own->sockets, key))
        return;
    g_hash_table_insert(own->sockets, key, GINT_TO_POINTER(any_port));
}

bool own_sockets_has_any_port(OwnSockets *own, const Socket *socket) {
    gpointer key = key_of(socket);
    HOLD_LOCK(&tables_lock);
    return g_hash_table_lookup(own->sockets, key) != NULL;
}

void own_sockets_add_file(OwnSockets *own, int directory, const char *name) {
    g_autofree char *identity = file_identity(directory, name);
    HOLD_LOCK(&tables_lock);
    if (identity && g_hash_table_size(own->files) < MAX_NOTED)
        g_hash_table_add(own->files, g_steal_pointer(&identity));
}

static Owner owner_of_inode(OwnSockets *own, gsize inode) {
    HOLD_LOCK(&tables_lock);
    return g_hash_table_contains(own->sockets, GSIZE_TO_POINTER(inode)) ? OWNER_RUN : OWNER_OTHER;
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

/* Unix sockets */

static bool has_file(OwnSockets *own, int pin) {
    g_autofree char *identity = file_identity(pin, "");
    HOLD_LOCK(&tables_lock);
    return identity && g_hash_table_contains(own->files, identity);
}

Owner own_sockets_owner_of_file(OwnSockets *own, int pin) {
    if (has_file(own, pin))
        return OWNER_RUN;

    /* A server never sees a datagram socket's connect, and only a file with no server refuses it. */
    Endpoint file = endpoint_of_pin(pin);
    AUTO_FD int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (connect(probe, &file.any, file.length) < 0 && errno == ECONNREFUSED)
        return OWNER_NOBODY;
    return OWNER_OTHER;
}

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
