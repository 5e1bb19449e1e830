#include "policy/rules/net.h"

#include <arpa/inet.h>
#include <string.h>

enum { MAX_NAME = 253, MAX_LABEL = 63, IPV4_OFFSET = 12, ADDRESS_BITS = 128 };

#define FORMS "use HOST, HOST:PORT, *.DOMAIN, an address, or a CIDR range such as 10.0.0.0/8"

Address address_from_ipv4(const void *bytes) {
    Address address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(address.s6_addr + IPV4_OFFSET, bytes, sizeof(struct in_addr));
    return address;
}

bool address_parse(const char *text, Address *address) {
    struct in_addr old;
    if (inet_pton(AF_INET, text, &old) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = address_from_ipv4(&old);
    return true;
}

static char *address_text(const Address *address) {
    char text[INET6_ADDRSTRLEN];
    bool old = IN6_IS_ADDR_V4MAPPED(address);
    return g_strdup(inet_ntop(old ? AF_INET : AF_INET6, address->s6_addr + (old ? IPV4_OFFSET : 0), text, sizeof text));
}

static Address address_masked(Address address, unsigned bits) {
    for (unsigned bit = bits; bit < ADDRESS_BITS; bit++)
        address.s6_addr[bit / 8] &= ~(0x80U >> bit % 8);
    return address;
}

/* A lone address is a range of one. */
static bool range_parse(const char *text, Address *address, unsigned *bits) {
    const char *slash = strchrnul(text, '/');
    g_autofree char *start = g_strndup(text, slash - text);
    unsigned most = strchr(start, ':') ? ADDRESS_BITS : 32;
    guint64 length = most;
    if (!address_parse(start, address) ||
        (*slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, most, &length, NULL)))
        return false;
    *bits = length + ADDRESS_BITS - most;
    return true;
}

static bool range_holds(const char *range, const Address *address, unsigned address_bits) {
    Address start;
    unsigned bits;
    if (!range_parse(range, &start, &bits) || bits > address_bits)
        return false;
    Address masked = address_masked(*address, bits);
    return IN6_ARE_ADDR_EQUAL(&masked, &start) && IN6_IS_ADDR_V4MAPPED(address) == IN6_IS_ADDR_V4MAPPED(&start);
}

bool address_is_wildcard(const Address *address) {
    return IN6_IS_ADDR_UNSPECIFIED(address) || (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr32[3] == 0);
}

bool address_is_loopback(const Address *address) {
    return address_is_wildcard(address) || IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[IPV4_OFFSET] == IN_LOOPBACKNET);
}

bool address_is_local(const Address *address) {
    static const char *const ranges[] = {"0.0.0.0/8",     "10.0.0.0/8",     "100.64.0.0/10", "169.254.0.0/16",
                                         "172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/3",   "fc00::/7",
                                         "fe80::/9",      "ff00::/8"};
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        if (range_holds(ranges[i], address, ADDRESS_BITS))
            return true;
    return address_is_loopback(address);
}

char *net_target(const char *host, guint16 port) {
    return !port ? g_strdup(host) : g_strdup_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

char *net_address_target(const Address *address, guint16 port) {
    g_autofree char *host = address_is_loopback(address) ? g_strdup(NET_LOOPBACK) : address_text(address);
    return net_target(host, port);
}

/* NULL if the port or the brackets are malformed. */
static char *split(const char *text, guint16 *port) {
    const char *colon = strrchr(text, ':'), *end = text + strlen(text);
    if (text[0] == '[') {
        if (!(end = strchr(++text, ']')) || (end[1] && colon != end + 1))
            return NULL;
        colon = end[1] ? colon : NULL;
    } else if (colon && colon == strchr(text, ':')) {
        end = colon;
    } else {
        colon = NULL;
    }
    guint64 number = 0;
    if (colon && !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &number, NULL))
        return NULL;
    *port = number;
    return g_strndup(text, end - text);
}

char *net_host(const char *target, guint16 *port) {
    guint16 found = 0;
    char *host = split(target, &found) ?: g_strdup("");
    if (port)
        *port = found;
    return host;
}

bool net_is_name(const char *name) {
    if (strlen(name) > MAX_NAME)
        return false;
    for (;;) {
        size_t length = strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-_");
        if (length == 0 || length > MAX_LABEL || (name[length] && name[length] != '.'))
            return false;
        if (!name[length]) /* A resolver takes a name that ends in a number for an address. */
            return strspn(name, G_CSET_DIGITS) != length && !g_str_has_prefix(name, "0x");
        name += length + 1;
    }
}

bool net_name_is_local(const char *name) {
    static const char *const domains[] = {".local", ".lan", ".internal", ".home.arpa"};
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        if (g_str_has_suffix(name, domains[i]))
            return true;
    return !strchr(name, '.');
}

static char *host_canonical(const char *host) {
    Address address;
    unsigned bits;
    if (address_parse(host, &address))
        return net_address_target(&address, 0);
    if (range_parse(host, &address, &bits)) {
        address = address_masked(address, bits);
        g_autofree char *start = address_text(&address);
        return g_strdup_printf("%s/%u", start, IN6_IS_ADDR_V4MAPPED(&address) ? bits - 8 * IPV4_OFFSET : bits);
    }
    if (g_str_equal(host, "*"))
        return g_strdup(host);

    const char *wildcard = g_str_has_prefix(host, "*.") ? "*." : "";
    g_autofree char *ascii = g_utf8_validate(host, -1, NULL) ? g_hostname_to_ascii(host + strlen(wildcard)) : NULL;
    if (ascii && g_str_has_suffix(ascii, "."))
        ascii[strlen(ascii) - 1] = '\0';
    return ascii && net_is_name(ascii) ? g_strconcat(wildcard, ascii, NULL) : NULL;
}

char *net_parse(const char *text, GError **error) {
    g_autofree char *host = NULL;
    guint16 port = 0;
    int given = -1;
    g_autofree char *scheme = NULL;
    if (!strstr(text, "://"))
        host = split(text, &port);
    else if (g_uri_split_network(text, G_URI_FLAGS_PARSE_RELAXED, &scheme, &host, &given, NULL))
        port = given > 0                      ? given
               : g_str_equal(scheme, "https") ? 443
               : g_str_equal(scheme, "http")  ? 80
               : g_str_equal(scheme, "ssh")   ? 22
                                              : 0;

    g_autofree char *canonical = host && given != 0 ? host_canonical(host) : NULL;
    if (canonical && !(port && strchr(canonical, '/')))
        return net_target(canonical, port);
    (void)fail(error, "'%s' is no network target; " FORMS, text);
    return NULL;
}

static bool host_covers(const char *outer, const char *inner) {
    Address address;
    unsigned bits;
    bool is_loopback = g_str_equal(inner, NET_LOOPBACK);
    bool is_address = range_parse(is_loopback ? "127.0.0.1" : inner, &address, &bits);
    if (g_str_equal(outer, inner))
        return true;
    if (g_str_equal(outer, "*"))
        return !is_address || !address_is_local(&address);
    if (outer[0] == '*')
        return g_str_has_suffix(inner, outer + 1);
    return is_address && range_holds(outer, &address, bits);
}

bool net_covers(const char *outer, const char *inner) {
    guint16 outer_port, inner_port;
    g_autofree char *outer_host = net_host(outer, &outer_port);
    g_autofree char *inner_host = net_host(inner, &inner_port);
    return (!outer_port || outer_port == inner_port) && host_covers(outer_host, inner_host);
}

char *net_parse_listen(const char *text, GError **error) {
    guint64 port;
    if (g_str_equal(text, "*"))
        return g_strdup(text);
    if (g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT16, &port, NULL))
        return g_strdup_printf("%u", (unsigned)port);
    (void)fail(error, "'%s' is no port; use a number up to 65535, 0 for one that the system picks, or * for any", text);
    return NULL;
}
