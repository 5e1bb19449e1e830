#include "broker/net/names.h"

#include "broker/kernel/locks.h"
#include "broker/net/aliases.h"
#include "broker/net/endpoint.h"

#include <netdb.h>
#include <string.h>

enum { MAX_ADDRESSES = 16384, MAX_ADDRESSES_OF_NAME = 32, LAST_WORD = 3 };

#define FRESH_FOR (5 * G_TIME_SPAN_SECOND)

typedef struct {
    char *text;
    guint index; /* among all names; its placeholders are that far from the first */
    GArray *addresses;
    gint64 resolved;
    bool is_resolving; /* Parallel connections wait for one lookup, and share it. */
    GCond has_resolved;
} Name;

/* tables_lock guards all of it. A Name is never freed. */
struct Names {
    GPtrArray *all;
    GHashTable *by_text;
    GHashTable *aliases;
};

/* The far end of 198.18.0.0/15, whose start some VPNs use; and 2001:2::/48. Both are set aside for benchmarks. */
static const Address first_ipv4_placeholder = {.s6_addr = {[10] = 0xff, 0xff, 198, 19, 224, 1}};
static const Address first_ipv6_placeholder = {.s6_addr = {0x20, 0x01, 0x00, 0x02, [15] = 1}};

Names *names_new(void) {
    Names *names = g_new0(Names, 1);
    names->all = g_ptr_array_new();
    names->by_text = g_hash_table_new(g_str_hash, g_str_equal);
    names->aliases = alias_table_new();
    return names;
}

static Address placeholder_at(Address first, guint index) {
    first.s6_addr32[LAST_WORD] = htonl(ntohl(first.s6_addr32[LAST_WORD]) + index);
    return first;
}

bool names_placeholders(Names *names, const char *name, Address placeholders[2]) {
    HOLD_LOCK(&tables_lock);
    Name *found = g_hash_table_lookup(names->by_text, name);
    if (!found && names->all->len == MAX_NAMES)
        return false;

    if (!found) {
        found = g_new0(Name, 1);
        found->text = g_strdup(name);
        found->index = names->all->len;
        g_ptr_array_add(names->all, found);
        g_hash_table_insert(names->by_text, found->text, found);
    }

    placeholders[0] = placeholder_at(first_ipv4_placeholder, found->index);
    placeholders[1] = placeholder_at(first_ipv6_placeholder, found->index);
    return true;
}

const char *names_of_placeholder(Names *names, const Address *address) {
    const Address *first = IN6_IS_ADDR_V4MAPPED(address) ? &first_ipv4_placeholder : &first_ipv6_placeholder;
    if (memcmp(address, first, LAST_WORD * sizeof(guint32)) != 0)
        return NULL;

    guint index = ntohl(address->s6_addr32[LAST_WORD]) - ntohl(first->s6_addr32[LAST_WORD]);
    HOLD_LOCK(&tables_lock);
    if (index >= names->all->len)
        return NULL;

    const Name *name = names->all->pdata[index];
    return name->text;
}

static GArray *look_up(const char *name) {
    struct addrinfo *found = NULL;
    int status = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status == EAI_NONAME || status == EAI_NODATA)
        return g_array_new(FALSE, FALSE, sizeof(Address));
    if (status != 0)
        return NULL;

    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(Address));
    for (const struct addrinfo *each = found; each && addresses->len < MAX_ADDRESSES_OF_NAME; each = each->ai_next) {
        Endpoint endpoint = {.length = each->ai_addrlen};
        memcpy(endpoint.bytes, each->ai_addr, each->ai_addrlen);

        Address address;
        if (endpoint_split(&endpoint, &address, &(guint16){0}) == 0)
            g_array_append_val(addresses, address);
    }

    freeaddrinfo(found);
    return addresses;
}

/* The caller holds the lock, which is let go during the lookup. */
static void refresh(Name *name) {
    name->is_resolving = true;
    lock_release(&tables_lock);
    GArray *addresses = look_up(name->text);
    lock_acquire(&tables_lock);

    g_clear_pointer(&name->addresses, g_array_unref);
    name->addresses = addresses;
    name->resolved = g_get_monotonic_time();
    name->is_resolving = false;
    g_cond_broadcast(&name->has_resolved);
}

GArray *names_resolve(Names *names, const char *name) {
    HOLD_LOCK(&tables_lock);
    Name *found = g_hash_table_lookup(names->by_text, name);
    while (found->is_resolving)
        lock_wait(&tables_lock, &found->has_resolved);

    if (!found->addresses || g_get_monotonic_time() - found->resolved > FRESH_FOR)
        refresh(found);
    if (!found->addresses)
        return NULL;

    /* An address that is forgotten asks, so this only costs a prompt. */
    if (g_hash_table_size(names->aliases) > MAX_ADDRESSES)
        g_hash_table_remove_all(names->aliases);

    for (guint i = 0; i < found->addresses->len; i++)
        alias_table_add(names->aliases, &g_array_index(found->addresses, Address, i), found->text);
    return g_array_ref(found->addresses);
}

static Aliases looked_up_aliases(Names *names, const Address *address) {
    HOLD_LOCK(&tables_lock);
    const Aliases *aliases = g_hash_table_lookup(names->aliases, address);
    return aliases ? *aliases : (Aliases){0};
}

Aliases names_of_address(Names *names, const Address *address) {
    Aliases aliases = looked_up_aliases(names, address);
    aliases_add_static(&aliases, address);
    return aliases;
}
