#include "broker/net/names.h"

#include "broker/net/endpoint.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ADDRESSES = 16384, MAX_ADDRESSES_OF_NAME = 32 };

#define FRESH_FOR (5 * G_TIME_SPAN_SECOND)

typedef struct {
    char *text;
    guint index;
    GMutex lookup; /* so that parallel connections share one */
    GArray *addresses;
    gint64 resolved;
} Name;

struct Names {
    GMutex lock;
    GPtrArray *all;
    GHashTable *by_text;
    GHashTable *aliases; /* Address → Aliases */
    guint remembered;    /* of those, how many came from lookups */
    bool has_hosts;
};

/* The far end of 198.18.0.0/15, whose start some VPNs use; and 2001:2::/48. Both are set aside for benchmarks. */
static const Address first_placeholders[] = {{.s6_addr = {[10] = 0xff, 0xff, 198, 19, 224, 1}},
                                             {.s6_addr = {0x20, 0x01, 0x00, 0x02, [15] = 1}}};

static guint address_hash(gconstpointer key) {
    const Address *address = key;
    return address->s6_addr32[0] ^ address->s6_addr32[1] ^ address->s6_addr32[2] ^ ntohl(address->s6_addr32[3]);
}

static gboolean address_equal(gconstpointer one, gconstpointer other) {
    return memcmp(one, other, sizeof(Address)) == 0;
}

Names *names_new(void) {
    Names *names = g_new0(Names, 1);
    names->all = g_ptr_array_new();
    names->by_text = g_hash_table_new(g_str_hash, g_str_equal);
    names->aliases = g_hash_table_new_full(address_hash, address_equal, g_free, g_free);
    return names;
}

static Name *find(Names *names, const char *text) {
    SCOPED_LOCK(&names->lock);
    Name *name = g_hash_table_lookup(names->by_text, text);
    if (!name && names->all->len < MAX_NAMES) {
        name = g_memdup2(&(Name){.text = g_strdup(text), .index = names->all->len}, sizeof *name);
        g_ptr_array_add(names->all, name);
        g_hash_table_insert(names->by_text, name->text, name);
    }
    return name;
}

bool names_placeholders(Names *names, const char *name, Address placeholders[2]) {
    const Name *found = find(names, name);
    for (int i = 0; found && i < 2; i++) {
        placeholders[i] = first_placeholders[i];
        placeholders[i].s6_addr32[3] = htonl(ntohl(placeholders[i].s6_addr32[3]) + found->index);
    }
    return found != NULL;
}

const char *names_of_placeholder(Names *names, const Address *address) {
    const Address *first = &first_placeholders[!IN6_IS_ADDR_V4MAPPED(address)];
    guint index = ntohl(address->s6_addr32[3]) - ntohl(first->s6_addr32[3]);
    SCOPED_LOCK(&names->lock);
    if (memcmp(address, first, 3 * sizeof(guint32)) != 0 || index >= names->all->len)
        return NULL;
    return ((const Name *)names->all->pdata[index])->text;
}

static void remember(Names *names, const Address *address, const char *name, bool is_static) {
    Aliases *aliases = g_hash_table_lookup(names->aliases, address);
    if (!aliases)
        g_hash_table_insert(names->aliases, g_memdup2(address, sizeof *address), aliases = g_new0(Aliases, 1));
    size_t at = 0;
    while (at < aliases->count && at < MAX_NAMES_OF_ADDRESS - 1 && !g_str_equal(aliases->name[at], name))
        at++;
    is_static = is_static || (at < aliases->count && aliases->is_static[at] && g_str_equal(aliases->name[at], name));
    aliases->count = MAX(aliases->count, at + 1);
    memmove(aliases->name + 1, aliases->name, at * sizeof *aliases->name);
    memmove(aliases->is_static + 1, aliases->is_static, at * sizeof *aliases->is_static);
    aliases->name[0] = name;
    aliases->is_static[0] = is_static;
}

/* A run reads this file itself, so its addresses never come through the name server. */
static void read_hosts(Names *names) {
    g_autofree char *text = NULL;
    g_file_get_contents("/etc/hosts", &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        *strchrnul(line, '#') = '\0';
        g_auto(GStrv) words = g_strsplit_set(g_strstrip(line), " \t", -1);
        Address address;
        if (!words[0] || !address_parse(words[0], &address) || address_is_wildcard(&address))
            continue;
        for (guint i = g_strv_length(words); i-- > 1;) {
            g_autofree char *name = g_ascii_strdown(words[i], -1);
            if (net_is_name(name))
                remember(names, &address, g_intern_string(name), true);
        }
    }
    names->has_hosts = true;
}

static GArray *look_up(const char *name) {
    struct addrinfo *found = NULL;
    int status = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0 && status != EAI_NONAME && status != EAI_NODATA)
        return NULL;
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(Address));
    for (const struct addrinfo *each = found; each && addresses->len < MAX_ADDRESSES_OF_NAME; each = each->ai_next) {
        Endpoint endpoint = {.length = each->ai_addrlen};
        memcpy(endpoint.bytes, each->ai_addr, each->ai_addrlen);
        Address address;
        if (endpoint_split(&endpoint, &address, &(guint16){0}) == 0)
            g_array_append_val(addresses, address);
    }
    if (found)
        freeaddrinfo(found);
    return addresses;
}

GArray *names_resolve(Names *names, const char *name) {
    Name *found = find(names, name);
    SCOPED_LOCK(&found->lookup);
    if (!found->addresses || g_get_monotonic_time() - found->resolved > FRESH_FOR) {
        g_clear_pointer(&found->addresses, g_array_unref);
        found->addresses = look_up(name);
        found->resolved = g_get_monotonic_time();
    }
    if (!found->addresses)
        return NULL;

    SCOPED_LOCK(&names->lock);
    if (names->remembered > MAX_ADDRESSES) { /* A forgotten address asks, so this only costs a prompt. */
        g_hash_table_remove_all(names->aliases);
        names->has_hosts = false;
        names->remembered = 0;
    }
    guint before = g_hash_table_size(names->aliases);
    for (guint i = 0; i < found->addresses->len; i++)
        remember(names, &g_array_index(found->addresses, Address, i), found->text, false);
    names->remembered += g_hash_table_size(names->aliases) - before;
    return g_array_ref(found->addresses);
}

Aliases names_of_address(Names *names, const Address *address) {
    SCOPED_LOCK(&names->lock);
    if (!names->has_hosts)
        read_hosts(names);
    const Aliases *aliases = g_hash_table_lookup(names->aliases, address);
    return aliases ? *aliases : (Aliases){0};
}
