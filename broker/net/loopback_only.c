#include "broker/net/loopback_only.h"

#include <linux/filter.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <string.h>

enum {
    LOOPBACK_INDEX = 1, /* in every network namespace */
    ADDRESS_WORDS = 4,
    MAX_TESTS = 2 + ADDRESS_WORDS,

    /* The kernel charges a filter to the socket's memory for options, which may be as little as 20 KiB. */
    MAX_INSTRUCTIONS = 128,
};

/* Whether a field of the packet has a value. */
typedef struct {
    guint16 width; /* BPF_B, BPF_H or BPF_W */
    int offset;    /* from the UDP header, or from one of the SKF_*_OFF */
    guint32 value;
} Test;

/* A filter is a row of clauses, and takes a packet that passes all the tests of one. */
typedef struct {
    Test tests[MAX_TESTS];
    size_t count;
} Clause;

typedef struct {
    struct sock_filter code[MAX_INSTRUCTIONS];
    size_t length;
} Filter;

static void clause_add(Clause *clause, guint16 width, int offset, guint32 value) {
    clause->tests[clause->count++] = (Test){width, offset, value};
}

static void clause_add_ipv6(Clause *clause, int header_offset, const Address *address) {
    clause_add(clause, BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL, ETHERTYPE_IPV6);
    for (int i = 0; i < ADDRESS_WORDS; i++)
        clause_add(clause, BPF_W, SKF_NET_OFF + header_offset + i * (int)sizeof(guint32), ntohl(address->s6_addr32[i]));
}

static Clause clause_of_peer(const Address *peer) {
    Clause clause = {0};
    if (!IN6_IS_ADDR_V4MAPPED(peer)) {
        clause_add_ipv6(&clause, offsetof(struct ip6_hdr, ip6_src), peer);
        return clause;
    }

    clause_add(&clause, BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL, ETHERTYPE_IP);
    clause_add(&clause, BPF_W, SKF_NET_OFF + (int)offsetof(struct iphdr, saddr), ntohl(peer->s6_addr32[3]));
    return clause;
}

/* Its code jumps nowhere but to its own end, so that it can stand anywhere in a filter. */
static Filter compile(const Clause *clause) {
    Filter filter = {0};
    for (size_t i = 0; i < clause->count; i++) {
        const Test *test = &clause->tests[i];
        guint8 to_end = 2 * (clause->count - i) - 1;
        filter.code[filter.length++] = (struct sock_filter)BPF_STMT(BPF_LD | test->width | BPF_ABS, test->offset);
        filter.code[filter.length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, test->value, 0, to_end);
    }

    filter.code[filter.length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, G_MAXUINT32);
    return filter;
}

/* The caller has made sure that there is room. */
static void filter_prepend(Filter *filter, const Filter *front) {
    memmove(filter->code + front->length, filter->code, filter->length * sizeof *filter->code);
    memcpy(filter->code, front->code, front->length * sizeof *front->code);
    filter->length += front->length;
}

static bool filter_contains(const Filter *filter, const Filter *part) {
    return memmem(filter->code, filter->length * sizeof *filter->code, part->code, part->length * sizeof *part->code);
}

static Filter filter_of_nothing(void) {
    return (Filter){.code = {BPF_STMT(BPF_RET | BPF_K, 0)}, .length = 1};
}

static Filter filter_of_loopback(void) {
    Clause ipv4 = {0};
    clause_add(&ipv4, BPF_W, SKF_AD_OFF + SKF_AD_HATYPE, ARPHRD_LOOPBACK);
    clause_add(&ipv4, BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL, ETHERTYPE_IP);
    clause_add(&ipv4, BPF_B, SKF_NET_OFF + (int)offsetof(struct iphdr, daddr), IN_LOOPBACKNET);

    Clause ipv6 = {0};
    clause_add(&ipv6, BPF_W, SKF_AD_OFF + SKF_AD_HATYPE, ARPHRD_LOOPBACK);
    clause_add_ipv6(&ipv6, offsetof(struct ip6_hdr, ip6_dst), &in6addr_loopback);

    Filter filter = filter_of_nothing();
    Filter clauses[] = {compile(&ipv4), compile(&ipv6)};
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++)
        filter_prepend(&filter, &clauses[i]);
    return filter;
}

static int attach(const Socket *socket, Filter *filter) {
    struct sock_fprog program = {.len = filter->length, .filter = filter->code};
    return negative_errno(setsockopt(socket->fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program));
}

/* Of two threads that widen a filter at once, one may lose its clause. That only keeps datagrams out. */
static int widen(const Socket *socket, const Clause *clause) {
    Filter filter;
    socklen_t length = MAX_INSTRUCTIONS; /* This option counts in instructions. */
    if (getsockopt(socket->fd, SOL_SOCKET, SO_GET_FILTER, filter.code, &length) < 0 || length == 0)
        return 0;
    filter.length = length;

    Filter addition = compile(clause);
    if (filter_contains(&filter, &addition))
        return 0;

    /* The earlier peers make room, and each comes back when the socket next sends to it. */
    if (filter.length + addition.length > MAX_INSTRUCTIONS)
        filter = filter_of_loopback();

    filter_prepend(&filter, &addition);
    return attach(socket, &filter);
}

bool loopback_only_is_possible(const Socket *socket) {
    if (socket->type == SOCK_DGRAM)
        return true;

    int device = socket_device(socket);
    return device == 0 || device == LOOPBACK_INDEX;
}

int loopback_only_apply(const Socket *socket) {
    if (socket->type == SOCK_DGRAM) {
        Filter filter = filter_of_loopback();
        return attach(socket, &filter);
    }

    /* The kernel refuses to tie a socket twice, even to the same device. */
    if (socket_device(socket) == LOOPBACK_INDEX)
        return 0;

    int index = LOOPBACK_INDEX;
    return negative_errno(setsockopt(socket->fd, SOL_SOCKET, SO_BINDTOIFINDEX, &index, sizeof index));
}

int loopback_only_admit_peer(const Socket *socket, const Address *peer) {
    Clause clause = clause_of_peer(peer);
    return widen(socket, &clause);
}

/* The clause names the port, since a socket can give up a port that the kernel chose, and bind another. */
int loopback_only_open_port(const Socket *socket, guint16 port) {
    Clause clause = {0};
    clause_add(&clause, BPF_H, offsetof(struct udphdr, dest), port);
    return widen(socket, &clause);
}

int loopback_only_shut(const Socket *socket) {
    Filter filter = filter_of_nothing();
    return attach(socket, &filter);
}
