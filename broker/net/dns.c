#include "broker/net/dns.h"

#include <string.h>

/* Where the header has its 16-bit fields (RFC 1035, 4.1.1). */
enum {
    OFFSET_FLAGS = 2,
    OFFSET_QUESTION_COUNT = 4,
    OFFSET_ANSWER_COUNT = 6,
    OFFSET_AUTHORITY_COUNT = 8,
    OFFSET_ADDITIONAL_COUNT = 10,
};

enum {
    FLAG_REPLY = 0x8000,
    FLAG_OPCODE = 0x7800, /* zero in a standard query */
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,
};

enum {
    POINTER_TO_QUESTION = 0xc000 | NS_HFIXEDSZ, /* a compressed name: the one that follows the header */
    TTL_SECONDS = 5,
};

static guint16 get16(const guint8 *at) {
    return at[0] << 8 | at[1];
}

/* Returns the place after the value. */
static guint8 *put16(guint8 *at, unsigned value) {
    at[0] = value >> 8;
    at[1] = value;
    return at + NS_INT16SZ;
}

static guint8 *put32(guint8 *at, guint32 value) {
    at = put16(at, value >> 16);
    return put16(at, value);
}

static bool is_query_with_one_question(const guint8 *packet, size_t size) {
    if (size < NS_HFIXEDSZ)
        return false;
    if (get16(packet + OFFSET_FLAGS) & (FLAG_REPLY | FLAG_OPCODE))
        return false;
    return get16(packet + OFFSET_QUESTION_COUNT) == 1;
}

/*
 * An encoded name is a row of labels, each after a byte with its length, and then a zero. Returns how many bytes that
 * takes, or 0 if the name is compressed, too long or cut short.
 */
static size_t measure_name(const guint8 *encoded, size_t available) {
    size_t limit = MIN(available, NS_MAXCDNAME);
    size_t at = 0;
    while (at < limit) {
        size_t label_length = encoded[at];
        if (label_length == 0)
            return at + 1;
        if (label_length > NS_MAXLABEL)
            return 0;

        at += 1 + label_length;
    }
    return 0;
}

/* Takes a name that measure_name() accepted. False if a label has a dot or a NUL, and would read as another name. */
static bool decode_name(const guint8 *encoded, char *name) {
    size_t length = 0;
    for (const guint8 *label = encoded; label[0] != 0; label += 1 + label[0]) {
        if (length > 0)
            name[length++] = '.';

        for (size_t i = 1; i <= label[0]; i++) {
            if (label[i] == '.' || label[i] == '\0')
                return false;
            name[length++] = g_ascii_tolower((char)label[i]);
        }
    }

    name[length] = '\0';
    return true;
}

bool dns_parse(const guint8 *packet, size_t size, DnsQuery *query) {
    if (!is_query_with_one_question(packet, size))
        return false;

    const guint8 *name = packet + NS_HFIXEDSZ;
    size_t name_size = measure_name(name, size - NS_HFIXEDSZ);
    if (name_size == 0)
        return false;

    size_t query_size = NS_HFIXEDSZ + name_size + NS_QFIXEDSZ;
    if (query_size > size)
        return false;

    guint16 type = get16(name + name_size);
    guint16 class = get16(name + name_size + NS_INT16SZ);
    if (class != ns_c_in)
        return false;

    memcpy(query->packet, packet, query_size);
    query->size = query_size;
    query->type = type;

    bool is_decoded = decode_name(name, query->name);
    if (!is_decoded || !net_is_name(query->name))
        query->name[0] = '\0';
    return true;
}

/* Writes a record that answers the query with this address. Returns its size, or 0 if it does not answer or fit. */
static size_t put_answer(const DnsQuery *query, const Address *address, guint8 *record, size_t room) {
    bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(address);
    ns_type type = is_ipv4 ? ns_t_a : ns_t_aaaa;
    if (query->type != type)
        return 0;

    size_t address_size = is_ipv4 ? NS_INADDRSZ : NS_IN6ADDRSZ;
    size_t record_size = NS_INT16SZ + NS_RRFIXEDSZ + address_size;
    if (record_size > room)
        return 0;

    guint8 *at = put16(record, POINTER_TO_QUESTION);
    at = put16(at, type);
    at = put16(at, ns_c_in);
    at = put32(at, TTL_SECONDS);
    at = put16(at, address_size);

    /* An IPv4 address is the end of its mapped form. */
    memcpy(at, address->s6_addr + NS_IN6ADDRSZ - address_size, address_size);
    return record_size;
}

size_t dns_reply(const DnsQuery *query, ns_rcode code, const Address *addresses, size_t count, guint8 *reply) {
    memcpy(reply, query->packet, query->size);

    size_t size = query->size;
    unsigned answers = 0;
    for (size_t i = 0; i < count; i++) {
        size_t record_size = put_answer(query, &addresses[i], reply + size, NS_PACKETSZ - size);
        if (record_size == 0)
            continue;
        size += record_size;
        answers++;
    }

    unsigned echoed_flags = get16(query->packet + OFFSET_FLAGS) & FLAG_RECURSION_DESIRED;
    put16(reply + OFFSET_FLAGS, FLAG_REPLY | FLAG_RECURSION_AVAILABLE | echoed_flags | code);
    put16(reply + OFFSET_ANSWER_COUNT, answers);
    put16(reply + OFFSET_AUTHORITY_COUNT, 0);
    put16(reply + OFFSET_ADDITIONAL_COUNT, 0);
    return size;
}
