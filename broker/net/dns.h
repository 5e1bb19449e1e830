/* Reads a run's DNS query, and writes the reply. It does no I/O. */
#pragma once

#include "policy/rules/net.h"

#include <arpa/nameser.h>

typedef struct {
    guint8 packet[NS_HFIXEDSZ + NS_MAXCDNAME + NS_QFIXEDSZ]; /* the header and the question */
    size_t size;
    char name[NS_MAXCDNAME + 1]; /* in lower case, with no final dot; empty if it is no host name */
    guint16 type;
} DnsQuery;

/* False for anything but a standard query with one uncompressed question of class IN. */
bool dns_parse(const guint8 *packet, size_t size, DnsQuery *query);

/* Answers with those of the addresses that have the query's type and fit in NS_PACKETSZ. Returns the reply's size. */
size_t dns_reply(const DnsQuery *query, ns_rcode code, const Address *addresses, size_t count, guint8 *reply);
