/* The C library's DNS parser is the second opinion. Packets lie in buffers of their exact size, for the sanitizers. */
#include "broker/net/dns.h"
#include "tests/unit/fixture.h"

#include <resolv.h>
#include <string.h>

#define HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\0"
#define A_IN "\0\0\1\0\1"
#define PARSE(literal, query) parse((const guint8 *)(literal), sizeof(literal) - 1, query)

enum { MANY_ADDRESSES = 64 };

static bool parse(const guint8 *packet, size_t size, DnsQuery *query) {
    g_autofree guint8 *exact = g_memdup2(packet, size);
    return dns_parse(exact, size, query);
}

static GByteArray *make_query(const char *name, guint8 type) {
    GByteArray *packet = g_byte_array_new();
    g_byte_array_append(packet, (const guint8 *)HEADER, NS_HFIXEDSZ);

    g_auto(GStrv) labels = g_strsplit(name, ".", -1);
    for (char **label = labels; *label; label++) {
        guint8 length = strlen(*label);
        g_byte_array_append(packet, &length, 1);
        g_byte_array_append(packet, (const guint8 *)*label, length);
    }

    guint8 end_type_and_class[] = {0, 0, type, 0, ns_c_in};
    return g_byte_array_append(packet, end_type_and_class, sizeof end_type_and_class);
}

static const char *long_name(size_t length) {
    char *name = g_strnfill(length, 'a');
    for (size_t at = NS_MAXLABEL; at < length; at += NS_MAXLABEL + 1)
        name[at] = '.';
    return kept(name);
}

/* IPv4 and IPv6 in turn. The last byte counts those of one family. */
static Address nth_address(size_t index) {
    guint8 last_byte = index / 2;
    if (index % 2 == 1)
        return (Address){.s6_addr = {0x20, [15] = last_byte}};
    return address_from_ipv4((guint8[]){1, 0, 0, last_byte});
}

/* Replies with `count` addresses, and returns how many of them a resolver would find. */
static int check_reply(const DnsQuery *query, size_t count) {
    Address addresses[MANY_ADDRESSES];
    for (size_t i = 0; i < count; i++)
        addresses[i] = nth_address(i);

    g_autofree guint8 *reply = g_malloc(NS_PACKETSZ);
    size_t size = dns_reply(query, ns_r_noerror, addresses, count, reply);
    g_assert_cmpuint(size, <=, NS_PACKETSZ);

    ns_msg message;
    ns_rr record;
    g_assert_no_errno(ns_initparse(reply, (int)size, &message));
    g_assert_cmpmem(reply, NS_INT16SZ, query->packet, NS_INT16SZ);
    g_assert_true(ns_msg_getflag(message, ns_f_qr));
    g_assert_true(ns_msg_getflag(message, ns_f_ra));
    g_assert_cmpint(ns_msg_getflag(message, ns_f_rd), ==, query->packet[2] & 1);
    g_assert_cmpint(ns_msg_getflag(message, ns_f_rcode), ==, ns_r_noerror);

    g_assert_no_errno(ns_parserr(&message, ns_s_qd, 0, &record));
    g_assert_cmpuint(ns_rr_type(record), ==, query->type);
    if (query->name[0])
        g_assert_cmpstr(kept(g_ascii_strdown(ns_rr_name(record), -1)), ==, query->name);

    for (int i = 0; i < ns_msg_count(message, ns_s_an); i++) {
        g_assert_no_errno(ns_parserr(&message, ns_s_an, i, &record));
        g_assert_cmpuint(ns_rr_type(record), ==, query->type);
        g_assert_cmpuint(ns_rr_class(record), ==, ns_c_in);
        g_assert_cmpuint(ns_rr_ttl(record), ==, 5);
        g_assert_cmpuint(ns_rr_rdlen(record), ==, query->type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ);
        g_assert_cmpint(ns_rr_rdata(record)[ns_rr_rdlen(record) - 1], ==, i);
    }
    return ns_msg_count(message, ns_s_an);
}

static void test_answers(void) {
    static const struct {
        guint8 type;
        int of_three;
    } cases[] = {{ns_t_a, 2}, {ns_t_aaaa, 1}, {ns_t_mx, 0}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GByteArray) packet = make_query("PyPI.org", cases[i].type);
        DnsQuery query;
        g_assert_true(parse(packet->data, packet->len, &query));
        g_assert_cmpstr(query.name, ==, "pypi.org");
        g_assert_cmpint(check_reply(&query, 3), ==, cases[i].of_three);
        g_assert_cmpint(check_reply(&query, 0), ==, 0);
    }
}

static void test_longest_name(void) {
    g_autoptr(GByteArray) longest = make_query(long_name(253), ns_t_aaaa);
    g_autoptr(GByteArray) longer = make_query(long_name(254), ns_t_a);
    DnsQuery query;

    g_assert_false(parse(longer->data, longer->len, &query));
    for (guint size = 0; size < longest->len; size++)
        g_assert_false(parse(longest->data, size, &query));

    g_assert_true(parse(longest->data, longest->len, &query));
    g_assert_cmpstr(query.name, ==, long_name(253));
    g_assert_cmpint(check_reply(&query, MANY_ADDRESSES), ==, 8);
}

static void test_refused(void) {
    DnsQuery query;
    g_assert_true(PARSE(HEADER "\1z" A_IN "trailing bytes", &query));
    g_assert_false(PARSE(HEADER "\300\14\0\1\0\1", &query));                      /* a name that points at itself */
    g_assert_false(PARSE(HEADER "\1z\0\0\1\0\3", &query));                        /* class CH */
    g_assert_false(PARSE("\0\0\201\0\0\1\0\0\0\0\0\0\1z" A_IN, &query));          /* a reply */
    g_assert_false(PARSE("\0\0\50\0\0\1\0\0\0\0\0\0\1z" A_IN, &query));           /* an update */
    g_assert_false(PARSE("\0\0\1\0\0\2\0\0\0\0\0\0\1z" A_IN "\1y" A_IN, &query)); /* two questions */
}

#define ASSERT_NO_HOST_NAME(literal)                                                                                   \
    do {                                                                                                               \
        DnsQuery query;                                                                                                \
        g_assert_true(PARSE(literal, &query));                                                                         \
        g_assert_cmpstr(query.name, ==, "");                                                                           \
    } while (0)

static void test_what_is_no_host_name(void) {
    ASSERT_NO_HOST_NAME(HEADER "\3x.y\1z" A_IN);
    ASSERT_NO_HOST_NAME(HEADER "\3x\0y\1z" A_IN);
    ASSERT_NO_HOST_NAME(HEADER "\1*\1z" A_IN);
    ASSERT_NO_HOST_NAME(HEADER "\4x:80" A_IN);
    ASSERT_NO_HOST_NAME(HEADER A_IN);
}

/* Any number from CHANGE_BYTE up changes a byte, which makes that the most frequent. */
enum { APPEND_BYTES, CUT_OFF, REMOVE_BYTE, CHANGE_BYTE, MUTATIONS = 8 };

static void mutate(GByteArray *packet) {
    static const guint8 edges[] = {0, 1, '.', 62, 63, 64, 0xc0, 0xff};
    guint8 byte = g_test_rand_bit() ? PICK(edges) : g_test_rand_int();
    guint length = packet->len;
    guint at = g_test_rand_int_range(0, (int)length + 1);
    int mutation = at < length ? g_test_rand_int_range(0, MUTATIONS) : APPEND_BYTES;

    switch (mutation) {
    case APPEND_BYTES:
        g_byte_array_set_size(packet, length + g_test_rand_int_range(1, 300));
        memset(packet->data + length, byte, packet->len - length);
        break;
    case CUT_OFF:
        g_byte_array_set_size(packet, at);
        break;
    case REMOVE_BYTE:
        g_byte_array_remove_index(packet, at);
        break;
    default:
        packet->data[at] = byte;
    }
}

static void test_mutations(void) {
    const char *names[] = {"", "a", "PyPI.org", "a.b.c.d.e.f.g.h", long_name(63), long_name(253), long_name(255)};
    static const guint8 types[] = {ns_t_a, ns_t_aaaa, ns_t_txt};
    int rounds = 100000;
    int accepted = 0;

    for (int round = 0; round < rounds; round++) {
        g_autoptr(GByteArray) packet = make_query(PICK(names), PICK(types));
        int mutations = g_test_rand_int_range(1, 5);
        for (int i = 0; i < mutations; i++)
            mutate(packet);

        g_autofree DnsQuery *query = g_new(DnsQuery, 1);
        if (!parse(packet->data, packet->len, query))
            continue;

        g_assert_cmpuint(query->size, <=, MIN(packet->len, sizeof query->packet));
        g_assert_true(!query->name[0] || net_is_name(query->name));
        check_reply(query, g_test_rand_int_range(0, MANY_ADDRESSES + 1));
        accepted++;
    }

    g_assert_cmpint(accepted, >, rounds / 20);
    g_assert_cmpint(accepted, <, rounds / 2);
}

void add_tests(void) {
    fixture_add("/dns/answers", test_answers);
    fixture_add("/dns/longest-name", test_longest_name);
    fixture_add("/dns/refused", test_refused);
    fixture_add("/dns/what-is-no-host-name", test_what_is_no_host_name);
    fixture_add("/dns/mutations", test_mutations);
}
