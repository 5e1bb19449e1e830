/*
 * Network targets. Their stored forms are NAME, *.DOMAIN, * and ADDRESS, each with or without :PORT, and ADDRESS/BITS.
 * An IPv6 address has brackets only before a port. Every loopback address is the name "localhost".
 */
#pragma once

#include "base/base.h"

#include <netinet/in.h>

#define NET_LOOPBACK "localhost"

/* An IPv4 address is held in its mapped form. */
typedef struct in6_addr Address;

Address address_from_ipv4(const void *bytes);
bool address_parse(const char *text, Address *address);

/* A wildcard address counts: connecting to it reaches loopback. */
bool address_is_loopback(const Address *address);
bool address_is_wildcard(const Address *address);

/* Loopback, private, link-local and multicast: what a public name has no business resolving to. */
bool address_is_local(const Address *address);

/* Takes what a person wrote, a pasted URL included. */
char *net_parse(const char *text, GError **error);

/* Port 0 gives a target without one. */
char *net_target(const char *host, guint16 port);
char *net_address_target(const Address *address, guint16 port);

/* The stored target without its port, which goes to `*port` (0: none) unless that is NULL. */
char *net_host(const char *target, guint16 *port);

/* Whether every connection that the stored target `inner` stands for is also one of `outer`. */
bool net_covers(const char *outer, const char *inner);

/* Whether `name` is a well-formed host name in lower case, and no address. */
bool net_is_name(const char *name);

/* Whether only a local network could serve the name, such as printer.local. */
bool net_name_is_local(const char *name);

/* The name without its leading labels that start with "_": for _imap._tcp.example.com, example.com. */
const char *net_service_host(const char *name);

/*
 * A `listen` target is a port, 0 for one that the kernel picks, or * for any. It opens that port to the network. With
 * "localhost:" before it, a port is open to this computer only.
 */
char *net_parse_listen(const char *text, GError **error);

char *net_listen_locally(guint16 port);
bool net_listen_is_local(const char *target);

/* The target without its "localhost:". */
const char *net_listen_port(const char *target);
