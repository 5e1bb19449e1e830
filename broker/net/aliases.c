#include "broker/net/aliases.h"

#include <string.h>

static guint address_hash(gconstpointer key) {
    const Address *address = key;
    return address->s6_addr32[0] ^ address->s6_addr32[1] ^ address->s6_addr32[2] ^ ntohl(address->s6_addr32[3]);
}

static gboolean address_equal(gconstpointer one, gconstpointer other) {
    return memcmp(one, other, sizeof(Address)) == 0;
}

GHashTable *alias_table_new(void) {
    return g_hash_table_new_full(address_hash, address_equal, g_free, g_free);
}

/* The index of the name, or the count if it is not there. */
static size_t find_alias(const Aliases *aliases, const char *name) {
    size_t at = 0;
    while (at < aliases->count && !g_str_equal(aliases->name[at], name))
        at++;
    return at;
}

void alias_table_add(GHashTable *table, const Address *address, const char *name) {
    Aliases *aliases = g_hash_table_lookup(table, address);
    if (!aliases) {
        aliases = g_new0(Aliases, 1);
        g_hash_table_insert(table, g_memdup2(address, sizeof *address), aliases);
    }

    /* The names before the one that gives way each move back by one. */
    size_t found = find_alias(aliases, name);
    size_t gives_way = MIN(found, MAX_ALIASES - 1);
    memmove(aliases->name + 1, aliases->name, gives_way * sizeof *aliases->name);
    aliases->name[0] = name;
    aliases->count = MAX(aliases->count, gives_way + 1);
}

static void read_hosts_line(GHashTable *table, char *line) {
    *strchrnul(line, '#') = '\0';
    g_auto(GStrv) words = g_strsplit_set(g_strstrip(line), " \t", -1);
    Address address;
    if (!words[0] || !address_parse(words[0], &address))
        return;

    /* Block lists point names at the wildcard address. */
    if (address_is_wildcard(&address))
        return;

    /* The line's first name is the host's own, so it is added last. */
    for (guint i = g_strv_length(words) - 1; i > 0; i--) {
        g_autofree char *name = g_ascii_strdown(words[i], -1);
        if (net_is_name(name))
            alias_table_add(table, &address, g_intern_string(name));
    }
}

/* A run reads this file itself, so its addresses never come through the name server. */
static gpointer read_hosts(gpointer unused G_GNUC_UNUSED) {
    GHashTable *table = alias_table_new();
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/etc/hosts", &text, NULL, NULL))
        return table;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        read_hosts_line(table, *line);
    return table;
}

void aliases_add_static(Aliases *aliases, const Address *address) {
    static GOnce hosts = G_ONCE_INIT;
    const Aliases *listed = g_hash_table_lookup(g_once(&hosts, read_hosts, NULL), address);

    for (size_t i = 0; listed && i < listed->count; i++) {
        size_t at = find_alias(aliases, listed->name[i]);
        if (at == MAX_ALIASES)
            continue;

        aliases->name[at] = listed->name[i];
        aliases->is_static[at] = true;
        aliases->count = MAX(aliases->count, at + 1);
    }
}
