#include "broker/net/owned.h"

#include "broker/judge/scratch.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_OWNED = 65536, UNIX_LISTENING = 0x10000 };

struct Owned {
    GMutex lock;
    GHashTable *sockets; /* inode → whether the kernel picked its port */
    GHashTable *files;
};

Owned *owned_new(void) {
    Owned *owned = g_new0(Owned, 1);
    owned->sockets = g_hash_table_new(NULL, NULL);
    owned->files = g_hash_table_new(g_str_hash, g_str_equal);
    return owned;
}

static gpointer socket_key(const Socket *socket) {
    struct stat st;
    return GSIZE_TO_POINTER(fstat(socket->fd, &st) < 0 ? 0 : st.st_ino);
}

void owned_add(Owned *owned, const Socket *socket, bool any_port) {
    gpointer key = socket_key(socket);
    SCOPED_LOCK(&owned->lock);
    if (key && g_hash_table_size(owned->sockets) < MAX_OWNED &&
        !(any_port && g_hash_table_contains(owned->sockets, key)))
        g_hash_table_insert(owned->sockets, key, GINT_TO_POINTER(any_port));
}

bool owned_has_any_port(Owned *owned, const Socket *socket) {
    SCOPED_LOCK(&owned->lock);
    return g_hash_table_lookup(owned->sockets, socket_key(socket)) != NULL;
}

void owned_add_file(Owned *owned, int directory, const char *name) {
    g_autofree char *identity = scratch_identity(directory, name);
    SCOPED_LOCK(&owned->lock);
    if (identity && g_hash_table_size(owned->files) < MAX_OWNED)
        g_hash_table_add(owned->files, g_steal_pointer(&identity));
}

static Owner owner_of(Owned *owned, gsize inode) {
    SCOPED_LOCK(&owned->lock);
    return g_hash_table_contains(owned->sockets, GSIZE_TO_POINTER(inode)) ? OWNER_RUN : OWNER_OTHER;
}

static bool could_receive(const struct inet_diag_msg *entry, const Address *address) {
    Address bound = address_from_ipv4(entry->id.idiag_src);
    if (entry->idiag_family == AF_INET6)
        memcpy(&bound, entry->id.idiag_src, sizeof bound);
    if (IN6_IS_ADDR_UNSPECIFIED(&bound))
        return true;
    return IN6_IS_ADDR_V4MAPPED(&bound) == IN6_IS_ADDR_V4MAPPED(address) &&
           (address_is_wildcard(&bound) || address_is_wildcard(address) || IN6_ARE_ADDR_EQUAL(&bound, address));
}

static Owner owner_in_family(Owned *owned, int family, int type, const Address *address, guint16 port) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 request;
    } dump = {{.nlmsg_len = sizeof dump, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
              {.sdiag_family = family,
               .sdiag_protocol = type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP,
               .idiag_states = type == SOCK_STREAM ? 1U << TCP_LISTEN : ~0U,
               .id.idiag_sport = htons(port)}};
    AUTO_FD int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || send(kernel, &dump, sizeof dump, 0) < 0)
        return OWNER_OTHER;

    Owner owner = OWNER_NOBODY;
    struct nlmsghdr buffer[512];
    for (ssize_t size; (size = recv(kernel, buffer, sizeof buffer, 0)) > 0;) {
        for (struct nlmsghdr *message = buffer; NLMSG_OK(message, size); message = NLMSG_NEXT(message, size)) {
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return message->nlmsg_type == NLMSG_DONE && *(int *)NLMSG_DATA(message) == 0 ? owner : OWNER_OTHER;
            const struct inet_diag_msg *entry = NLMSG_DATA(message);
            if (owner != OWNER_OTHER && entry->id.idiag_sport == htons(port) && could_receive(entry, address))
                owner = owner_of(owned, entry->idiag_inode);
        }
    }
    return OWNER_OTHER;
}

Owner owned_port(Owned *owned, int type, const Address *address, guint16 port) {
    Owner old = owner_in_family(owned, AF_INET, type, address, port);
    Owner new = owner_in_family(owned, AF_INET6, type, address, port);
    return MAX(old, new);
}

Owner owned_file(Owned *owned, int pin) {
    g_autofree char *identity = scratch_identity(pin, "");
    g_mutex_lock(&owned->lock);
    bool is_own = identity && g_hash_table_contains(owned->files, identity);
    g_mutex_unlock(&owned->lock);
    if (is_own)
        return OWNER_RUN;

    /* A server never sees a datagram socket's connect, and only a file with no server refuses it. */
    Endpoint file = endpoint_of_pin(pin);
    AUTO_FD int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return connect(probe, &file.any, file.length) < 0 && errno == ECONNREFUSED ? OWNER_NOBODY : OWNER_OTHER;
}

/* A name with a newline can forge lines here, but cannot hide the line of another's socket. */
Owner owned_abstract(Owned *owned, int type, const char *name) {
    enum { FLAGS = 3, TYPE, INODE = 6, FIELDS };
    g_autofree char *table = NULL;
    if (strchr(name, '\n') || !g_file_get_contents("/proc/net/unix", &table, NULL, NULL))
        return OWNER_OTHER;
    Owner owner = OWNER_NOBODY;
    for (char *rest = table, *line; owner != OWNER_OTHER && (line = strsep(&rest, "\n"));) {
        gsize field[FIELDS];
        for (int i = 0; i < FIELDS; i++) {
            field[i] = strtoull(line, &line, i == INODE ? 10 : 16);
            line += *line != '\0';
        }
        if (g_str_equal(line, name) && field[TYPE] == (gsize)type &&
            ((field[FLAGS] & UNIX_LISTENING) || type == SOCK_DGRAM))
            owner = owner_of(owned, field[INODE]);
    }
    return owner;
}
