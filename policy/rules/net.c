#include "policy/rules/net.h"

#include <arpa/inet.h>
#include <string.h>

#define LOCAL_PORT_PREFIX NET_LOOPBACK ":"
#define FORMS "use HOST, HOST:PORT, *.DOMAIN, an address, or a CIDR range such as 10.0.0.0/8"

enum {
    MAX_NAME = 253,
    MAX_LABEL = 63,
    IPV4_OFFSET = 12, /* of the four bytes in a mapped address */
    IPV4_BITS = 32,
    ADDRESS_BITS = 128,
};

/* The addresses that share their first `bits` with `start`. An IPv4 range counts the bits of its mapped form. */
typedef struct {
    Address start;
    unsigned bits;
} Range;

Address address_from_ipv4(const void *bytes) {
    Address address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(address.s6_addr + IPV4_OFFSET, bytes, sizeof(struct in_addr));
    return address;
}

bool address_parse(const char *text, Address *address) {
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address) == 1;

    *address = address_from_ipv4(&ipv4);
    return true;
}

static bool address_is_ipv4(const Address *address) {
    return IN6_IS_ADDR_V4MAPPED(address);
}

static char *address_text(const Address *address) {
    char text[INET6_ADDRSTRLEN];
    if (address_is_ipv4(address))
        return g_strdup(inet_ntop(AF_INET, address->s6_addr + IPV4_OFFSET, text, sizeof text));
    return g_strdup(inet_ntop(AF_INET6, address, text, sizeof text));
}

/* The address with all but its first `bits` cleared. */
static Address address_masked(Address address, unsigned bits) {
    for (unsigned bit = bits; bit < ADDRESS_BITS; bit++)
        address.s6_addr[bit / 8] &= ~(0x80U >> (bit % 8));
    return address;
}

/* A lone address is a range of one. */
static bool range_parse(const char *text, Range *range) {
    const char *slash = strchrnul(text, '/');
    g_autofree char *start = g_strndup(text, slash - text);
    if (!address_parse(start, &range->start))
        return false;

    range->bits = ADDRESS_BITS;
    if (!*slash)
        return true;

    unsigned most = strchr(start, ':') ? ADDRESS_BITS : IPV4_BITS;
    guint64 length;
    if (!g_ascii_string_to_unsigned(slash + 1, 10, 0, most, &length, NULL))
        return false;

    range->bits = ADDRESS_BITS - most + length;
    return true;
}

static char *range_text(const Range *range) {
    Address start = address_masked(range->start, range->bits);
    unsigned length = range->bits;
    if (address_is_ipv4(&start))
        length -= ADDRESS_BITS - IPV4_BITS;

    g_autofree char *text = address_text(&start);
    return g_strdup_printf("%s/%u", text, length);
}

/* False if `outer_text` is no range. */
static bool range_covers(const char *outer_text, const Range *inner) {
    Range outer;
    if (!range_parse(outer_text, &outer))
        return false;
    if (outer.bits > inner->bits)
        return false;

    /* "::/0" holds the mapped addresses too, but is not meant to cover IPv4. */
    if (address_is_ipv4(&outer.start) != address_is_ipv4(&inner->start))
        return false;

    Address masked = address_masked(inner->start, outer.bits);
    return IN6_ARE_ADDR_EQUAL(&masked, &outer.start);
}

bool address_is_wildcard(const Address *address) {
    if (address_is_ipv4(address))
        return address->s6_addr32[3] == 0;
    return IN6_IS_ADDR_UNSPECIFIED(address);
}

bool address_is_loopback(const Address *address) {
    if (address_is_wildcard(address))
        return true;
    if (address_is_ipv4(address))
        return address->s6_addr[IPV4_OFFSET] == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(address);
}

bool address_is_local(const Address *address) {
    static const char *const ranges[] = {"0.0.0.0/8",     "10.0.0.0/8",     "100.64.0.0/10", "169.254.0.0/16",
                                         "172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/3",   "fc00::/7",
                                         "fe80::/9",      "ff00::/8"};
    if (address_is_loopback(address))
        return true;

    Range single = {.start = *address, .bits = ADDRESS_BITS};
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (range_covers(ranges[i], &single))
            return true;
    }
    return false;
}

char *net_target(const char *host, guint16 port) {
    if (port == 0)
        return g_strdup(host);
    if (strchr(host, ':'))
        return g_strdup_printf("[%s]:%u", host, port);
    return g_strdup_printf("%s:%u", host, port);
}

char *net_address_target(const Address *address, guint16 port) {
    if (address_is_loopback(address))
        return net_target(NET_LOOPBACK, port);

    g_autofree char *host = address_text(address);
    return net_target(host, port);
}

/* Reads what follows a host: nothing, which gives port 0, or ":PORT". */
static bool parse_port_suffix(const char *suffix, guint16 *port) {
    if (suffix[0] == '\0') {
        *port = 0;
        return true;
    }
    if (suffix[0] != ':')
        return false;

    guint64 number;
    if (!g_ascii_string_to_unsigned(suffix + 1, 10, 1, G_MAXUINT16, &number, NULL))
        return false;

    *port = number;
    return true;
}

static char *split_bracketed_host(const char *text, guint16 *port) {
    const char *host = text + 1;
    const char *closing = strchr(host, ']');
    if (!closing)
        return NULL;
    if (!parse_port_suffix(closing + 1, port))
        return NULL;
    return g_strndup(host, closing - host);
}

/* Returns the host, or NULL if the port or the brackets are malformed. */
static char *split_host_and_port(const char *text, guint16 *port) {
    if (text[0] == '[')
        return split_bracketed_host(text, port);

    /* With a second colon the text is an IPv6 address, which has no port unless it has brackets. */
    const char *end = strchrnul(text, ':');
    if (*end && strchr(end + 1, ':'))
        end += strlen(end);

    if (!parse_port_suffix(end, port))
        return NULL;
    return g_strndup(text, end - text);
}

static guint16 default_port(const char *scheme) {
    if (g_str_equal(scheme, "https"))
        return 443;
    if (g_str_equal(scheme, "http"))
        return 80;
    if (g_str_equal(scheme, "ssh"))
        return 22;
    return 0;
}

/* Returns the host, or NULL if the URL is malformed. */
static char *split_url(const char *url, guint16 *port) {
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    int given_port; /* -1 if there is none */
    if (!g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED, &scheme, &host, &given_port, NULL))
        return NULL;
    if (given_port == 0)
        return NULL;

    *port = given_port > 0 ? given_port : default_port(scheme);
    return g_steal_pointer(&host);
}

char *net_host(const char *target, guint16 *port) {
    guint16 found = 0;
    char *host = split_host_and_port(target, &found);
    if (port)
        *port = found;

    if (!host)
        return g_strdup("");
    return host;
}

static bool label_is_number(const char *label) {
    return label[strspn(label, G_CSET_DIGITS)] == '\0' || g_str_has_prefix(label, "0x");
}

bool net_is_name(const char *name) {
    if (strlen(name) > MAX_NAME)
        return false;

    const char *label = name;
    for (;;) {
        size_t length = strspn(label, G_CSET_a_2_z G_CSET_DIGITS "-_");
        if (length == 0 || length > MAX_LABEL)
            return false;

        /* A resolver takes a name that ends in a number for an address. */
        if (label[length] == '\0')
            return !label_is_number(label);

        if (label[length] != '.')
            return false;
        label += length + 1;
    }
}

bool net_name_is_local(const char *name) {
    static const char *const domains[] = {".local", ".lan", ".internal", ".home.arpa"};
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++) {
        if (g_str_has_suffix(name, domains[i]))
            return true;
    }
    return !strchr(name, '.');
}

/* The name in lower-case ASCII and without a final dot, or NULL if it is malformed. */
static char *canonical_name(const char *name) {
    if (!g_utf8_validate(name, -1, NULL))
        return NULL;

    g_autofree char *ascii = g_hostname_to_ascii(name);
    if (!ascii)
        return NULL;
    if (g_str_has_suffix(ascii, "."))
        ascii[strlen(ascii) - 1] = '\0';

    if (!net_is_name(ascii))
        return NULL;
    return g_steal_pointer(&ascii);
}

/* The stored form of a target without a port, or NULL if it is malformed. */
static char *canonical_host(const char *host) {
    Address address;
    if (address_parse(host, &address))
        return net_address_target(&address, 0);

    Range range;
    if (range_parse(host, &range))
        return range_text(&range);

    if (g_str_equal(host, "*"))
        return g_strdup(host);
    if (!g_str_has_prefix(host, "*."))
        return canonical_name(host);

    g_autofree char *domain = canonical_name(host + strlen("*."));
    if (!domain)
        return NULL;
    return g_strconcat("*.", domain, NULL);
}

static char *canonical_target(const char *text) {
    guint16 port = 0;
    g_autofree char *written = strstr(text, "://") ? split_url(text, &port) : split_host_and_port(text, &port);
    if (!written)
        return NULL;

    g_autofree char *host = canonical_host(written);
    if (!host)
        return NULL;

    bool is_range = strchr(host, '/') != NULL;
    if (is_range && port != 0)
        return NULL;
    return net_target(host, port);
}

char *net_parse(const char *text, GError **error) {
    char *target = canonical_target(text);
    if (!target)
        (void)fail(error, "'%s' is no network target; " FORMS, text);
    return target;
}

/* The addresses that a stored host stands for. False for a name. */
static bool host_range(const char *host, Range *range) {
    if (g_str_equal(host, NET_LOOPBACK))
        return range_parse("127.0.0.1", range);
    return range_parse(host, range);
}

static bool host_covers(const char *outer, const char *inner) {
    if (g_str_equal(outer, inner))
        return true;
    if (g_str_has_prefix(outer, "*."))
        return g_str_has_suffix(inner, outer + strlen("*"));

    /* "*" is every name and every public address. */
    bool is_any = g_str_equal(outer, "*");
    Range range;
    if (!host_range(inner, &range))
        return is_any;
    if (is_any)
        return !address_is_local(&range.start);

    return range_covers(outer, &range);
}

bool net_covers(const char *outer, const char *inner) {
    guint16 outer_port;
    guint16 inner_port;
    g_autofree char *outer_host = net_host(outer, &outer_port);
    g_autofree char *inner_host = net_host(inner, &inner_port);
    if (outer_port != 0 && outer_port != inner_port)
        return false;
    return host_covers(outer_host, inner_host);
}

const char *net_service_host(const char *name) {
    const char *host = name;
    while (host[0] == '_' && strchr(host, '.'))
        host = strchr(host, '.') + 1;
    return host;
}

char *net_listen_locally(guint16 port) {
    return g_strdup_printf(LOCAL_PORT_PREFIX "%u", port);
}

bool net_listen_is_local(const char *target) {
    return g_ascii_strncasecmp(target, LOCAL_PORT_PREFIX, strlen(LOCAL_PORT_PREFIX)) == 0;
}

const char *net_listen_port(const char *target) {
    if (net_listen_is_local(target))
        return target + strlen(LOCAL_PORT_PREFIX);
    return target;
}

char *net_parse_listen(const char *text, GError **error) {
    if (g_str_equal(text, "*"))
        return g_strdup(text);

    guint64 port;
    if (!g_ascii_string_to_unsigned(net_listen_port(text), 10, 0, G_MAXUINT16, &port, NULL)) {
        (void)fail(error,
                   "'%s' is no port; use a number up to 65535, 0 for one that the system picks, * for any, or "
                   "localhost:PORT for this computer only",
                   text);
        return NULL;
    }

    if (net_listen_is_local(text))
        return net_listen_locally(port);
    return g_strdup_printf("%u", (unsigned)port);
}
