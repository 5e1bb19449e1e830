/* Where ssh's arguments say that it is going. They are the run's own text, so this is a hint and proves nothing. */
#pragma once

#include "base/base.h"

typedef struct {
    char *user;      /* or NULL */
    char *host;      /* as it was typed, which may be an alias; or NULL */
    guint16 port;    /* or 0 */
    bool stays_here; /* It only prints something, or commands a shared connection. */
} SshDestination;

/* `arguments` follow the program's name. */
SshDestination ssh_destination_of(const char *const *arguments);
void ssh_destination_clear(SshDestination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SshDestination, ssh_destination_clear)

/* 0 if the text is no port. */
guint16 ssh_port_of(const char *text);
