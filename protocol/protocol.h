/* What both ends of the daemon's socket share. The methods are in org.askfirst.Manager1.xml. */
#pragma once

#include "base/base.h"

#include <stdatomic.h>
#include <sys/un.h>

#define BUS_PATH "/org/askfirst/Manager1"
#define BUS_MANAGER "org.askfirst.Manager1"

/* The daemon's two sockets: D-Bus for commands and windows, and wire.h for brokers. */
#define SOCKET_MANAGER "socket"
#define SOCKET_BROKERS "brokers"

/* How long the daemon may take over what needs no person. */
#define DAEMON_PATIENCE (10 * G_TIME_SPAN_SECOND)
#define DAEMON_SILENT "askfirstd does not answer; it may be stopped, or have too many connections"

/* Each adds a field to an a{sv} that is being built, unless the value is NULL or 0. */
void field_text(GVariantBuilder *fields, const char *key, const char *value);
void field_bytes(GVariantBuilder *fields, const char *key, const char *value);
void field_number(GVariantBuilder *fields, const char *key, gint64 value);
void field_list(GVariantBuilder *fields, const char *key, char *const *value);

/* The text or bytes under `key`, owned by `fields`; or NULL. */
const char *field_get(GVariant *fields, const char *key);

/* A copy of the byte strings under `key`, or NULL. */
GStrv field_get_list(GVariant *fields, const char *key);

/* The number under `key`, or 0. */
gint64 field_get_number(GVariant *fields, const char *key);

/* The address of a socket in an open directory. It fits a sockaddr_un however long the directory's path is. */
struct sockaddr_un protocol_socket_address(int directory_fd, const char *name);

/* Connects to one of them, and starts the daemon first if it is not running. Returns the socket, or -1. */
int protocol_connect(const char *name, GError **error);

/* Microseconds since boot, sleep included. Timed grants end by it too, since nobody can set it back. */
gint64 protocol_uptime(void);

/* A new deny raises the generation by this much, so that a broker can tell whether it has missed one. */
enum { GENERATION_OF_DENY = 1 << 16 };

/*
 * Maps the counter that the daemon raises whenever the grants change. A broker compares it before each decision, so a
 * revocation needs no reply from a broker that may be stopped or disconnected. The mapping is never undone.
 */
atomic_uint *protocol_map_generation(const char *state_dir, GError **error);
