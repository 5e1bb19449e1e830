#include "broker/net/dns.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    DnsQuery query, echoed;
    if (!dns_parse(data, size, &query))
        return 0;
    g_assert_cmpuint(query.size, <=, MIN(size, sizeof query.packet));
    g_assert_true(!query.name[0] || net_is_name(query.name));

    Address addresses[64];
    for (guint32 i = 0; i < G_N_ELEMENTS(addresses); i++)
        addresses[i] = i % 2 ? address_from_ipv4(&i) : in6addr_loopback;
    guint8 reply[NS_PACKETSZ];
    size_t length = dns_reply(&query, ns_r_noerror, addresses, size % G_N_ELEMENTS(addresses), reply);
    g_assert_false(dns_parse(reply, length, &echoed));
    reply[2] = 0; /* Without its flags, the reply is the same question. */
    g_assert_true(dns_parse(reply, length, &echoed));
    g_assert_cmpstr(echoed.name, ==, query.name);
    return 0;
}
