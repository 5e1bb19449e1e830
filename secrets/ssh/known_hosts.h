/* Which host a key belongs to, by the lines of known_hosts files. This does no I/O. */
#pragma once

#include "secrets/ssh/wire.h"

typedef struct {
    char *name; /* in lower case */
    guint16 port;
} SshHost;

SshHost *ssh_host_new(const char *name, guint16 port);
void ssh_host_free(gpointer host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SshHost, ssh_host_free)

typedef struct KnownHosts KnownHosts;

KnownHosts *known_hosts_new(void);
void known_hosts_free(KnownHosts *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownHosts, known_hosts_free)

/* Like ssh, this passes over a line that it does not understand. */
void known_hosts_add(KnownHosts *known, const char *text);

/* Whether there is a key or an authority for the host. */
bool known_hosts_has(const KnownHosts *known, const SshHost *host);

/*
 * The host that has this key, or NULL. A hashed name or a pattern can only be tested, so `guesses` has the
 * SshHosts to try, the likeliest first; a wrong guess does no harm. The caller has verified the signature of a
 * certificate. `now` is in seconds since the epoch.
 */
SshHost *known_hosts_find(const KnownHosts *known, SshBytes key, const GPtrArray *guesses, guint64 now);
