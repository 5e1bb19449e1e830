#include "broker/net/dns.h"

#include <string.h>

enum {
    FLAG_REPLY = 0x80,
    FLAG_OPCODE = 0x78,
    FLAG_RECURSE = 0x01,
    FLAG_CAN_RECURSE = 0x80,
    POINTER_TO_QUESTION = 0xc000 | NS_HFIXEDSZ,
    TTL_SECONDS = 5,
};

static guint16 get16(const guint8 *at) {
    return at[0] << 8 | at[1];
}

static guint8 *put16(guint8 *at, unsigned value) {
    at[0] = value >> 8;
    at[1] = value;
    return at + 2;
}

bool dns_parse(const guint8 *packet, size_t size, DnsQuery *query) {
    if (size < NS_HFIXEDSZ || (packet[2] & (FLAG_REPLY | FLAG_OPCODE)) || get16(packet + 4) != 1)
        return false;
    size_t at = NS_HFIXEDSZ, length = 0, end = MIN(size, NS_HFIXEDSZ + NS_MAXCDNAME);
    bool is_plain = true;
    while (at < end && packet[at]) {
        size_t label = packet[at++];
        if (label > NS_MAXLABEL || at + label >= end)
            return false;
        if (length)
            query->name[length++] = '.';
        for (; label > 0; label--, at++) {
            is_plain = is_plain && packet[at] != '.' && packet[at] != '\0';
            query->name[length++] = g_ascii_tolower((char)packet[at]);
        }
    }
    query->size = at + 1 + NS_QFIXEDSZ;
    if (query->size > size || get16(packet + at + 3) != ns_c_in)
        return false;
    query->name[length] = '\0';
    if (!is_plain || !net_is_name(query->name))
        query->name[0] = '\0';
    query->type = get16(packet + at + 1);
    memcpy(query->packet, packet, query->size);
    return true;
}

size_t dns_reply(const DnsQuery *query, ns_rcode code, const Address *addresses, size_t count, guint8 *reply) {
    memcpy(reply, query->packet, query->size);
    guint8 *at = reply + query->size;
    unsigned answers = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&addresses[i]);
        size_t size = is_ipv4 ? NS_INADDRSZ : NS_IN6ADDRSZ;
        if (query->type != (is_ipv4 ? ns_t_a : ns_t_aaaa) || at - reply + 2 + NS_RRFIXEDSZ + size > NS_PACKETSZ)
            continue;
        at = put16(put16(put16(at, POINTER_TO_QUESTION), query->type), ns_c_in);
        at = put16(put16(put16(at, 0), TTL_SECONDS), size);
        at = mempcpy(at, addresses[i].s6_addr + NS_IN6ADDRSZ - size, size);
        answers++;
    }
    reply[2] = FLAG_REPLY | (reply[2] & FLAG_RECURSE);
    reply[3] = FLAG_CAN_RECURSE | code;
    put16(put16(put16(reply + 6, answers), 0), 0);
    return at - reply;
}
